"""The command line: thin commands, one module a topic, imported on demand."""
