"""Functions that turn a data frame into a table."""
