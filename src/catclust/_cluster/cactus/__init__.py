"""Methods that find dense parts of a table."""
