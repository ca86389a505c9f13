"""Read other tools' results for `evh import-run`: tables, Inspect AI, promptfoo and lm-eval.

Start at `formats.read_results`.
"""
