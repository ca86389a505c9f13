"""What an arm calls: a Python function, an HTTP endpoint, a chat model or a record."""
