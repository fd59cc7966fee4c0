"""An exact, stable sort for distributed arrays, and the harness that proves it."""

from importlib.metadata import version

__version__ = version("tidesort")
