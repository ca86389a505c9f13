"""Making datasets: from tables, folders, URLs and captures; versions and splits."""
