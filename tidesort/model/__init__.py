"""A model of the sort: its messages and bytes, and their time on a machine."""
