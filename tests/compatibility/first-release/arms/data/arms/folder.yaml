system: {callable: router.py:answer, files: [unread/]}
