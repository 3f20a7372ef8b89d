"""A scorer as one SQL expression. Only this package imports sqlglot."""
