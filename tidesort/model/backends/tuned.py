"""The costs of the tuned sort, over either transport."""

from math import ceil, expm1, log, log2

from tidesort.model.backends import Forecast, SimulationEffort, sort_units
from tidesort.model.levels import schedule
from tidesort.model.tuning import TUNING
from tidesort.schema.records import Point

_FILL = 0.7  # How full a round's messages are: the last rounds have few candidates left to draw.


def add_work(out: Forecast) -> None:
    point, costs = out.point, out.costs
    items, size = point.items_per_rank, point.items_per_rank * point.item_bytes
    copying = size * costs.copy / point.threads
    sorting = sort_units(items) * costs.vector_sort / point.threads
    sorting += copying if point.item_bytes > 8 else 0
    out.agree()
    out.phases["local_sort"] += sorting
    out.phases["layout"] = 0  # Its few messages are counted with the splitters.
    levels = list(schedule(point, costs))
    out.levels = len(levels)
    for depth, (ranks, parts) in enumerate(levels, 1):
        last = depth == len(levels)
        _splitters(out, ranks, parts)
        # Above the last level, the edge between two receivers cuts about one piece in two.
        pieces = (parts - 1 + (not last and parts > 1)) * -expm1(-items / parts)
        leaving = size * (parts - 1) / parts
        messages = pieces * (1 if leaving <= pieces * TUNING["InlineBytes"] else 2)
        # With OpenSHMEM a piece is always a header, a transfer and an acknowledgement.
        messages = pieces * 3 if point.transport == "shmem" else messages
        out.send(messages, leaving + pieces * TUNING["PieceHeaderBytes"])
        moved = leaving if last else size
        out.phases["exchange"] += costs.all_to_all(ranks, messages, moved, TUNING["Window"])
        runs = max(1, ceil(min(parts, pieces + 1)))
        passes = ceil(log2(runs))
        if last and parts == 2:
            out.phases["finish"] += items * costs.merge / point.threads
            continue
        out.phases["exchange"] += copying / parts if last else 0
        cheap = passes * point.item_bytes <= TUNING["MergeBytesPerItem"]
        merges = runs <= 2 or (runs <= TUNING["MostRuns"] and cheap)
        out.phases["finish"] += passes * items * costs.merge / point.threads if merges else sorting
        out.phases["finish"] += copying if (passes % 2 == 1 or not merges) == last else 0


def _splitters(out: Forecast, ranks: float, parts: int) -> None:
    items = out.point.items_per_rank
    out.tree("splitters", ranks, 16 * 3 * parts)
    if parts == 1 or items == 0:
        return
    each = TUNING["CandidateBudget"] // (parts - 1)
    each = min(max(each, TUNING["FewestCandidates"]), TUNING["MostCandidates"])
    candidates = each * (parts - 1)
    # The first round's candidates serve all splitters. Later ones each serve their own.
    rounds = max(1, ceil(1.5 + log(ranks * items / candidates) / log(each / 2)))
    out.rounds += rounds
    for _ in range(rounds):
        out.tree("splitters", ranks, candidates * out.point.key_bytes * _FILL)
        out.tree("splitters", ranks, candidates * 8 * 5 / 3 * _FILL)
    searches = candidates * (log2(items + 1) + rounds)
    out.phases["splitters"] += searches * out.costs.comparison


def simulation(point: Point, items: float) -> SimulationEffort:
    peers = 2 * point.ranks if point.levels == 1 else 15 * log2(point.ranks + 1)
    return SimulationEffort(point.ranks * peers, items * 0.15e-6, 600 * (point.levels == 1))
