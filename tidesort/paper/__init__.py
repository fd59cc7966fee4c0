"""The MP-sort paper's claims, what the notebooks call, and the PDF."""
