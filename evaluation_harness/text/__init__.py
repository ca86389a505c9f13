"""Helpers that format numbers, lists, names and hints for people to read."""
