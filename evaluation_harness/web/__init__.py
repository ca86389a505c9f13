"""The HTTP client that all of evh's requests go through, and its connections."""
