"""Calls a system on a dataset's items, records the results, and reuses outputs already paid for."""
