"""Methods that represent a cluster by one of its rows."""
