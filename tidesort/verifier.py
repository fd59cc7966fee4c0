"""A guard for any distributed sort. `tidesort.library.verifier` implements it."""

from tidesort.library.verifier import *  # noqa: F403
