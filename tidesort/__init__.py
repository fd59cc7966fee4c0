"""An exact, stable sort for distributed arrays, and the harness that proves it."""

from importlib.metadata import version

from tidesort import errors as errors
from tidesort import old_paths

__version__ = version("tidesort")
old_paths.install()
