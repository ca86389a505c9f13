"""Measures: from outputs to scores."""
