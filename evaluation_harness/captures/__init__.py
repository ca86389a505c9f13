"""Capturing production records: the importer contract, sampling, continuing and scrubbing."""
