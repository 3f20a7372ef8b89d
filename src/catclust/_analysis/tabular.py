"""The base of the results that print as a table."""

from catclust._table.tabular import Tabular

__all__ = ["Tabular"]
