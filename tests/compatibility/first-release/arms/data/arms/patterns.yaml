system: {callable: router.py:answer, files: ['read/*.txt'], version: 1.0}
params: {schema: {why: 1, answer: 2}}
