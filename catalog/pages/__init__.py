"""The site's kinds of page. Each has a frozen context that holds all that its template is given."""
