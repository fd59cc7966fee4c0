"""Network probes: their values as a table, beside those that the papers print."""
