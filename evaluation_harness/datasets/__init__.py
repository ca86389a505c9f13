"""Makes datasets from tables, folders, URLs and captures, and makes their versions and splits."""
