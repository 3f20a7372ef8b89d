"""How well default answers agree with known classes."""
