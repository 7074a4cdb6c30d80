"""A first result: from the simulated demo shop, or from a config drafted for the user's own files."""
