"""The sections of the HTML page and of the PDF. One that has no data to show has no blocks."""
