"""Hierarchies of clusters."""
