"""The verdicts of `accept` and `compare`, as blocks and JUnit cases."""
