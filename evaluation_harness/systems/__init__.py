"""The systems that an arm can call: a function, an HTTP endpoint, a chat model or a recording."""
