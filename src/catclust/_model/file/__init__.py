"""Saving and loading models. docs/saving.md describes the format."""
