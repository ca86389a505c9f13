"""Typed, read-only facts for every surface. Text comes only through the guard."""
