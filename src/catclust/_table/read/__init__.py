"""Getting cells out of each kind of container, and back in."""
