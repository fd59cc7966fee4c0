"""A guard for any distributed sort. `mpsort.library.verifier` implements it."""

from .library.verifier import *  # noqa: F403
