"""Judging a run against a baseline (`comparison`), or against limits (`acceptance`)."""
