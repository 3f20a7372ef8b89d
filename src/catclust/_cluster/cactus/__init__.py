"""CACTUS."""
