"""The static site generator, which turns a project's views into the catalog's files."""
