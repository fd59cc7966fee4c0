"""The errors that callers may catch. `mpsort.library.errors` defines them."""

from .library.errors import *  # noqa: F403
