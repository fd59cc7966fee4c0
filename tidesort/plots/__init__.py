"""The figures. Each function takes a summary (`tidesort.analysis.frame`) and returns a chart."""
