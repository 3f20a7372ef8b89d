"""The estimators: a file or a folder for each method."""
