system: {callable: systems/logged.py:answer}
