"""Methods that learn from known classes."""
