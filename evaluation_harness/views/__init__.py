"""Typed, read-only facts for the terminal, the site, the Python API and MCP to show.

Stored text reaches a view only through the guard in `privacy`.
"""
