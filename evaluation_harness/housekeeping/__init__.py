"""Rename and remove the things in a project, together with everything that refers to them."""
