"""From a user's columns to packed tiles, and back."""
