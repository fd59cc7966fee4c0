"""Functions that return a titled section. A section without data has no blocks."""
