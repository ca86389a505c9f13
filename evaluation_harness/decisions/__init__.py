"""Turn scores into metrics, comparisons, gate decisions and a goal's recommendation.

The input is a `Board` of numbers. `gate` holds it to a policy. `standings`, `recommendation` and
`verdict` decide a goal, in that order.
"""
