"""One look for every figure. The colours are Okabe and Ito's, which colour-blind readers can
tell apart; markers and dashes repeat what the colours say, for print in grey."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import matplotlib.style

from tidesort.schema.catalogue import BACKENDS

INK = "#222222"
GREY = "#777777"
FAULT = "#D55E00"

_COLOURS = ("#E69F00", "#0072B2", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#F0E442")
BACKEND_COLOURS = dict(zip(BACKENDS, cycle(_COLOURS), strict=False))
BACKEND_MARKERS = dict(zip(BACKENDS, cycle("so^Ddp"), strict=False))
ORIGIN_DASHES = {"measured": "-", "published": "-", "simulated": "--", "modelled": ":"}

# Keyed by a summary's columns.
TIME_COLOURS = {
    "total_s": INK,
    "local_sort_s": "#56B4E9",
    "splitters_s": "#009E73",
    "layout_s": "#CC79A7",
    "exchange_s": "#D55E00",
    "finish_s": "#0072B2",
}
TIME_MARKERS = dict(zip(TIME_COLOURS, "o^sDPv", strict=True))


@contextmanager
def house_style() -> Iterator[None]:
    """Our settings over matplotlib's defaults, whatever the user's are. Also a decorator."""
    with matplotlib.style.context(["default", Path(__file__).with_name("house.mplstyle")]):
        yield
