"""Records become data frames, verdicts and suspects. It returns data, and prints nothing."""
