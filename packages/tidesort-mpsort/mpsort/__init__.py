"""MP-sort's Python interface, served by tidesort. `mpsort.library.mpsort` implements it."""

from importlib.metadata import version as _version

from .library.mpsort import *  # noqa: F403

__version__ = _version("tidesort-mpsort")
