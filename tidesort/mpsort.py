"""MP-sort's Python interface, served by tidesort. `tidesort.library.mpsort` implements it."""

from tidesort import __version__ as __version__
from tidesort.library.mpsort import *  # noqa: F403
