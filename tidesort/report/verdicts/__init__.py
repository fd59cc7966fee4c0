"""The verdicts of `accept`, `compare` and `trend`, as blocks, JUnit cases and data."""
