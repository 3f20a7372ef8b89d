"""Methods that represent a cluster by a centre."""
