"""Public copies of a project, and checking a published site."""
