"""Privacy for views: the guard that filters text, the rules for hiding, and the text types."""
