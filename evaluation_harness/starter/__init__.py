"""The files that a new project starts from."""
