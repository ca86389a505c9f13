system: {callable: early.py:answer}
