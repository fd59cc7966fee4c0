"""Each backend's work on evenly spread keys: its counts on the busiest rank, and their time."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil, expm1, log, log2

from tidesort.model.levels import schedule
from tidesort.model.network import Costs
from tidesort.records import PHASES, Backend, Phase, Point

# As in backends/sort/tuning.hpp and backends/baseline/merge.cpp.
_WINDOW = 8
_INLINE_BYTES = 2048
_PARCEL_BYTES = 32
_CHUNK_BYTES = 2**20
_AGREEMENT_BYTES = (900, 260)
_FILL = 0.7  # The last rounds have few candidates left to draw.


@dataclass
class Forecast:
    point: Point
    costs: Costs
    phases: dict[Phase, float] = field(default_factory=lambda: defaultdict(float))
    messages: float = 0
    bytes_sent: float = 0
    levels: int = 1
    rounds: int = 0

    @property
    def total(self) -> float:
        return sum(self.phases.values())

    def send(self, messages: float, size: float) -> None:
        self.messages += messages
        self.bytes_sent += size

    def tree(self, phase: Phase, ranks: float, size: float) -> None:
        """Up and down the sort's own tree, in which a rank serves two children in turn."""
        neighbours = min(3, ceil(ranks) // 2)
        self.send(neighbours, neighbours * size)
        between = self.costs.group_latency * ceil(log2(self.costs.groups(ranks)))
        self.phases[phase] += 3 * self.costs.descent(ranks, size) - between

    def agree(self) -> None:
        for size in _AGREEMENT_BYTES:
            self.tree("local_sort", self.point.ranks, size)


def _sort_units(items: float) -> float:
    return items * log2(items + 1)


def _tuned(out: Forecast) -> None:
    point, costs = out.point, out.costs
    items, size = point.items_per_rank, point.items_per_rank * point.item_bytes
    copying = size * costs.copy / point.threads
    sorting = _sort_units(items) * costs.vector_sort / point.threads
    sorting += copying if point.item_bytes > 8 else 0
    out.agree()
    out.phases["local_sort"] += sorting
    levels = list(schedule(point, costs))
    out.levels = len(levels)
    for depth, (ranks, groups) in enumerate(levels, 1):
        last = depth == len(levels)
        _splitters(out, ranks, groups)
        # Above the last level, the edge between two receivers cuts about one piece in two.
        pieces = (groups - 1 + (not last and groups > 1)) * -expm1(-items / groups)
        leaving = size * (groups - 1) / groups
        messages = pieces * (1 if leaving <= pieces * _INLINE_BYTES else 2)
        # With OpenSHMEM a piece is always an announcement, a transfer and a receipt.
        messages = pieces * 3 if point.backend == "shmem" else messages
        out.send(messages, leaving + pieces * _PARCEL_BYTES)
        moved = leaving if last else size
        out.phases["exchange"] += costs.flood(ranks, messages, moved, _WINDOW)
        runs = max(1, ceil(min(groups, pieces + 1)))
        passes = ceil(log2(runs))
        if last and groups == 2:
            out.phases["finish"] += items * costs.merge / point.threads
            continue
        out.phases["exchange"] += copying / groups if last else 0
        merges = runs <= 2 or (runs <= 64 and passes * point.item_bytes <= 128)
        out.phases["finish"] += passes * items * costs.merge / point.threads if merges else sorting
        out.phases["finish"] += copying if (passes % 2 == 1 or not merges) == last else 0


def _splitters(out: Forecast, ranks: float, groups: int) -> None:
    items = out.point.items_per_rank
    out.tree("splitters", ranks, 16 * 3 * groups)
    if groups == 1 or items == 0:
        return
    each = min(max(512 // (groups - 1), 8), 48)
    candidates = each * (groups - 1)
    # The first round's candidates serve all splitters. Later ones each serve their own.
    rounds = max(1, ceil(1.5 + log(ranks * items / candidates) / log(each / 2)))
    out.rounds += rounds
    for _ in range(rounds):
        out.tree("splitters", ranks, candidates * out.point.key_bytes * _FILL)
        out.tree("splitters", ranks, candidates * 8 * 5 / 3 * _FILL)
    searches = candidates * (log2(items + 1) + rounds)
    out.phases["splitters"] += searches * out.costs.comparison


def _paper(out: Forecast) -> None:
    point, costs, ranks = out.point, out.costs, out.point.ranks
    items, steps = point.items_per_rank, ceil(log2(ranks))
    out.agree()
    out.phases["local_sort"] += _sort_units(items) * costs.comparison
    out.phases["finish"] += _sort_units(items) * costs.comparison

    def short_alltoall(phase: Phase, block: int) -> None:
        """Bruck's algorithm, though the driver counts any all-to-all as one message a peer."""
        out.send(ranks - 1, (ranks - 1) * block)
        half = block * ranks / 2
        queued = max(costs.message, half * costs.byte) if ranks > costs.ranks_per_node else 0
        for step in range(steps):
            leaving = min(2**step, costs.ranks_per_node)  # Of a node's ranks, at this distance.
            out.phases[phase] += costs.hop(2**step, half) + (leaving - 1) * queued

    # Bisection takes a round for each bit of the key's range: 56 in the leading word.
    out.rounds = 8 * point.key_bytes - 8 if items else 1
    out.send((1 + 3 * out.rounds) * steps, (8 * ranks + out.rounds * (16 * ranks + 4)) * steps)
    out.tree("splitters", ranks, 520)
    one_round = 4 * costs.descent(ranks, 8 * ranks) + 2 * costs.descent(ranks, 4)
    searches = 2 * ranks * items.bit_length()
    out.phases["splitters"] += out.rounds * (one_round + searches * costs.comparison)
    short_alltoall("layout", 16)
    short_alltoall("layout", 8)
    out.phases["layout"] += costs.alltoall_setup
    short_alltoall("exchange", 4)
    leaving = items * point.item_bytes * (ranks - 1) / ranks
    out.send(ranks - 1, leaving)
    out.phases["exchange"] += costs.flood(ranks, ranks - 1, leaving, 1)
    out.phases["exchange"] += items * point.item_bytes * costs.copy


def _merge(out: Forecast) -> None:
    point, costs, ranks = out.point, out.costs, out.point.ranks
    items, size = point.items_per_rank, point.items_per_rank * point.item_bytes
    chunks = ceil(size / _CHUNK_BYTES)
    out.agree()
    out.phases["local_sort"] += _sort_units(items) * costs.comparison
    out.phases["exchange"] += size * costs.copy
    for step in range(1, ceil(log2(ranks)) + 1):
        members = min(2**step, ranks)
        out.send((members - 1) * chunks, (members - 1) * size)
        # Rank 0 takes each chunk in and sends one back, one after the other.
        near = min(members, costs.ranks_per_node)
        close = min(members, costs.ranks_per_node * costs.group_nodes)
        tiers = ((near - 1, 1.0), (close - near, float(near)), (members - close, close))
        moving = sum(count * costs.hop(away, size / max(chunks, 1)) for count, away in tiers)
        moving += near * size / max(chunks, 1) * costs.slow_byte if members > near else 0
        out.phases["exchange"] += members * items * costs.comparison + 2 * chunks * moving


_BACKENDS: dict[Backend, Callable[[Forecast], None]] = {
    "mpi": _tuned,
    "shmem": _tuned,
    "paper": _paper,
    "merge": _merge,
}


def forecast(point: Point, costs: Costs) -> Forecast:
    out = Forecast(point, costs)
    _BACKENDS[point.backend](out)
    phases = [phase for phase in PHASES if point.backend != "merge" or phase in out.phases]
    out.phases = {phase: out.phases[phase] for phase in phases}
    return out
