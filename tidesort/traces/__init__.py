"""What each rank did when: reading a trace, and what it says."""
