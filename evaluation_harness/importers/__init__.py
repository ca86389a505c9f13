"""The built-in importers. They are loaded by name; the core never imports them."""
