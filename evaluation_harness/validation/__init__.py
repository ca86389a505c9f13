"""`evh validate`: check every hash and cross-reference in a project, running no user's code."""
