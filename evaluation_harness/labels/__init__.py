"""Label sets, outcome rules and references."""
