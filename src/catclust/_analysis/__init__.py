"""Choosing a number of clusters and a method, and judging whether to trust them."""
