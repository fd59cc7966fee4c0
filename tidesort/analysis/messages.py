"""The sizes of the exchange's messages in real runs, against the paper's Poisson law."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import poisson

from tidesort.schema.records import Record


@dataclass(frozen=True)
class Histogram:
    """`messages[i]` of a run's messages held from `edges[i]` items up to `edges[i + 1] - 1`."""

    record: Record
    edges: NDArray[np.int64]
    messages: NDArray[np.int64]

    @property
    def mean(self) -> float:
        """The paper's N / P^2."""
        return self.record.items_per_rank / self.record.ranks

    def predicted(self) -> NDArray[np.float64]:
        """The messages in each bin, by the Poisson law."""
        return np.asarray(np.diff(poisson.cdf(self.edges - 1, self.mean)) * self.messages.sum())

    def distance(self) -> float:
        """Kolmogorov's: the widest gap between the two cumulative distributions."""
        seen = np.concatenate([[0], self.messages.cumsum()]) / self.messages.sum()
        return float(np.abs(seen - poisson.cdf(self.edges - 1, self.mean)).max())

    def dispersion(self) -> float:
        """The variance over the mean, which is 1 under the Poisson law."""
        middles = (self.edges[:-1] + self.edges[1:] - 1) / 2
        return float(np.average((middles - self.mean) ** 2, weights=self.messages)) / self.mean


def histograms(records: Iterable[Record]) -> list[Histogram]:
    """Of each verified run on uniform keys that has one, the smallest messages first."""
    found = []
    for record in records:
        bins = record.message_sizes
        if bins and record.status == "verified" and record.input == "uniform":
            width = record.message_bin or 1
            margin = width * math.ceil(math.sqrt(record.items_per_rank / record.ranks) / width)
            edges = np.arange(max(0, min(bins) - margin), max(bins) + margin + width + 1, width)
            messages = np.array([bins.get(edge, 0) for edge in edges[:-1]])
            found.append(Histogram(record, edges, messages))
    return sorted(found, key=lambda histogram: histogram.mean)
