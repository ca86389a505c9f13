"""Calling a system on a dataset's items, and reusing what was already paid for."""
