"""The three products of the analysis: a run's report, the notebooks, and the PDF."""
