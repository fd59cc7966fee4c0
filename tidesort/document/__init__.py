"""Sections of text, tables and charts, and their forms: terminal, files, page, notebook, PDF."""
