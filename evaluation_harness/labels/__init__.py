"""Collects labels from people, tables, rules and runs, compares them, and promotes references."""
