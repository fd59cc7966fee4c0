"""The errors that callers may catch. `tidesort.library.errors` defines them."""

from tidesort.library.errors import *  # noqa: F403
