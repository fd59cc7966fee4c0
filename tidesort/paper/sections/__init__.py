"""The sections that only the notebooks and the PDF show."""
