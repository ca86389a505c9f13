"""The static site generator: views in, files out."""
