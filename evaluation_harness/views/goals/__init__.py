"""Views of a goal and its gates: decided from scores, and then put into words."""
