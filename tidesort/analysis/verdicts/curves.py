"""A probe as verdicts see it: for each operation and path, one cost per launch."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Literal

from tidesort.schema.records import Record, Sample

Quantity = Literal["time_s", "bytes_per_s", "items_per_s", "hidden"]

# What a value in each unit is, and its factor to that quantity. Other units are not judged.
UNITS: dict[str, tuple[Quantity, float]] = {
    "us": ("time_s", 1e-6),
    "MB/s": ("bytes_per_s", 1e6),
    "M messages/s": ("items_per_s", 1e6),
    "%": ("hidden", 0.01),
}
_LEAST = 1e-12  # Ratios need positive values.


@dataclass(frozen=True)
class Curve:
    """The values of a probe that are judged together: all its sizes and numbers of senders."""

    operation: str
    where: str
    unit: str

    def cost(self, value: float) -> float:
        """In proportion to a time, so that more is slower for every probe."""
        quantity, factor = UNITS[self.unit]
        if quantity == "hidden":
            # The time of a transfer and an equally long computation, over that of either.
            return max(2 - value * factor, 1)
        scaled = max(value * factor, _LEAST)
        return scaled if quantity == "time_s" else 1 / scaled

    def value(self, cost: float) -> float:
        """The inverse of `cost`."""
        quantity, factor = UNITS[self.unit]
        return {"hidden": 2 - cost, "time_s": cost}.get(quantity, 1 / cost) / factor

    def mean_cost(self, samples: tuple[Sample, ...]) -> float:
        """Each size counts alike, so neither the latency nor the bandwidth hides the other."""
        return geometric_mean(self.cost(sample.value) for sample in samples)


def curves(record: Record) -> dict[Curve, tuple[Sample, ...]]:
    """A buffer's first use is timed only once, which is too little to judge."""
    found = defaultdict(list)
    if record.is_probed and record.unit and record.unit in UNITS:
        for sample in record.samples or []:
            if sample.buffer == "reused":
                found[Curve(sample.operation, sample.where, record.unit)].append(sample)
    return {curve: tuple(samples) for curve, samples in found.items()}
