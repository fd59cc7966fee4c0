"""What the ReFrame checks run, and where they keep the results when no controller does."""
