"""Verdicts on results: against a baseline (`comparison`), or against limits (`acceptance`).

Both return plain values. The `_sheet` modules put those into words, and `formats` prints them.
"""
