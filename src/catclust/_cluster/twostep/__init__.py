"""TwoStep."""
