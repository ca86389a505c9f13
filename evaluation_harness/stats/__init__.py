"""Confidence intervals and p-values, computed from arrays.

Each method is a `Law` (see `law`). Nothing here knows about files or projects.
"""
