"""Records from other programs' files: MP-sort's logs, and timings in CSV."""
