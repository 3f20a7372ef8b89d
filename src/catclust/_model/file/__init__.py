"""The file format of docs/saving.md.

`container` turns bytes into a document, which is plain data: JSON values and arrays. `codec` turns
a document into objects, by the tables in `records` and `values`. `format1` migrates older files.
"""
