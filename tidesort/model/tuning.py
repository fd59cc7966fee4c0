"""The sort's tuning constants, read from the header that the C++ is compiled with."""

import re

from tidesort.library import resources

_HEADER = (resources.BACKENDS / "tuning.hpp").read_text("utf-8")
_CONSTANT = r"^constexpr \S+ k(\w+) = (?:\S+\{)?(\d+)\}?(?: << (\d+))?;"

# By the C++ name without its `k`.
TUNING = {
    name: int(value) << int(shift or 0)
    for name, value, shift in re.findall(_CONSTANT, _HEADER, re.MULTILINE)
}
