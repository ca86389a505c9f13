"""Arrays in, intervals out. Nothing here knows a file or a project."""
