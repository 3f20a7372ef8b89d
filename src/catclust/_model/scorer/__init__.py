"""Fitted models compiled to plain data, for one record at a time, C and SQL."""
