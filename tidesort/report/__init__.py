"""Data becomes blocks of text, tables and charts, which `formats` writes out."""
