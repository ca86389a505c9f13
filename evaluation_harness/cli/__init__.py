"""The `evh` command line: thin click commands, one module for each topic, imported on demand."""
