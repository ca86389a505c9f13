"""Views of a dataset's items and each arm's answers to them, for every surface that shows them."""
