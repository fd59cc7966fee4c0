"""The costs of the tuned sort, over either transport."""

from math import ceil, expm1, log, log2

from tidesort.model.backends import Forecast, SimulationEffort, sort_units
from tidesort.model.levels import Level, schedule
from tidesort.model.tuning import TUNING
from tidesort.schema.records import PHASES, Phase, Point

_FILL = 0.7  # How full a round's messages are: the last rounds have few candidates left to draw.
_SCAN = 5 / 3  # A scan's mean message over its values: it sends them up, and twice as many down.


def add_work(out: Forecast) -> None:
    point, items = out.point, out.point.items_per_rank
    out.phases = dict.fromkeys(PHASES, 0.0)
    out.agree()
    levels = schedule(point, out.costs)
    out.levels, out.combined_levels = len(levels), sum(level.team > 1 for level in levels)
    buckets, lasting = 1, False
    for depth, level in enumerate(levels, 1):
        phase: Phase = "local_sort" if depth == 1 else "finish"
        out.tree(phase, level.ranks, 8 * (3 * level.parts + 1) * _SCAN)
        if lasting:  # The range keeps its part of the previous level's buckets.
            buckets = ceil(buckets / levels[depth - 2].parts)
            out.phases[phase] += _copy_s(out)
        else:
            buckets, lasting = _buckets(level, items, last=depth == len(levels))
            out.phases[phase] += _partition_s(out, buckets)
            if buckets > 1:
                keys = min(max(buckets, 4 * TUNING["Quantiles"]), TUNING["BucketSamples"], items)
                out.tree(phase, level.ranks, keys * point.key_bytes)
        _splitters(out, level, buckets)
        if min(level.ranks, items) > TUNING["WavePieces"]:
            out.tree("layout", level.ranks, 8 * level.parts * _SCAN)
        _exchange(out, level)
    _finish(out, levels[-1].parts, buckets)


def _copy_s(out: Forecast) -> float:
    return out.point.items_per_rank * out.point.item_bytes * out.costs.copy / out.point.threads


def _partition_s(out: Forecast, buckets: float) -> float:
    """With one bucket it is only a copy."""
    merged = out.point.items_per_rank * out.costs.merge * TUNING["PartitionPercentOfMerge"] / 100
    return _copy_s(out) + (merged / out.point.threads if buckets > 1 else 0)


def _finish(out: Forecast, parts: int, buckets: int) -> None:
    """After the last level, which had so many parts and buckets."""
    items, held = out.point.items_per_rank, max(1, buckets / parts)
    if buckets > 1 and items / held / parts >= TUNING["FewestRunItems"]:
        out.phases["finish"] += _copy_s(out) if parts > 1 else 0
    else:  # The pieces are too short to collect, so the rank partitions its items again.
        held = 1 if items <= TUNING["CacheSortItems"] else min(_to_sort(items), _most(items))
        out.phases["finish"] += _partition_s(out, held)
    out.phases["finish"] += held * _bucket_sort_s(out, items / held) / out.point.threads


def _most(items: int) -> int:
    enough = items >= TUNING["PartitionFrom"]
    return min(items // TUNING["FewestBucketItems"], TUNING["MostBuckets"]) if enough else 1


def _to_sort(total: float) -> float:
    """The buckets that so many items need, for each to be sorted in the cache."""
    short = min(total // TUNING["BucketItems"], TUNING["ManyBuckets"])
    return max(short, total // TUNING["LongBucketItems"])


def _buckets(level: Level, items: int, last: bool) -> tuple[int, bool]:
    """A level's buckets, and whether they serve all the later levels too."""
    to_last = max(TUNING["BucketsPerPart"] * level.ranks, _to_sort(level.ranks * items))
    if not last and to_last <= min(_most(items), items // (2 * TUNING["FewestRunItems"])):
        return ceil(to_last), True
    to_split = TUNING["BucketsPerPart"] * level.parts if level.parts > 1 else 1
    return ceil(
        min(max(to_split, _to_sort(level.ranks * items) if last else 1), _most(items))
    ), False


def _bucket_sort_s(out: Forecast, items: float) -> float:
    share = TUNING["BucketSortPercentOfVectorSort"] / 100
    moved = items * out.point.item_bytes if out.point.item_bytes > 8 else 0
    return share * sort_units(items) * out.costs.vector_sort + moved * out.costs.copy


def _splitters(out: Forecast, level: Level, buckets: int) -> None:
    ranks, splitters, items = level.ranks, level.parts - 1, out.point.items_per_rank / buckets
    if not splitters or not items:
        return
    if buckets > 1:  # One or two scans of the buckets' counts find the bucket of each splitter.
        stride = ceil(buckets / TUNING["EdgeBudget"])
        out.tree("splitters", ranks, 8 * buckets / stride * _SCAN)
        if stride > 1:
            out.tree("splitters", ranks, 8 * min(buckets, splitters * stride) * _SCAN)
    each = TUNING["CandidateBudget"] // splitters
    each = min(max(each, TUNING["FewestCandidates"]), TUNING["MostCandidates"])
    # A window starts as one bucket, and the splitters that share it also share their candidates.
    window = ranks * items / max(1, splitters / buckets)
    rounds = max(1, ceil(1.25 + log(window / each) / log(each / 2)))
    out.rounds += rounds
    candidates = min(each * splitters, ranks * out.point.items_per_rank)
    for _ in range(rounds):
        out.tree("splitters", ranks, candidates * out.point.key_bytes * _FILL)
        out.tree("splitters", ranks, candidates * 8 * _SCAN * _FILL)
    out.phases["splitters"] += min(splitters, buckets) * _bucket_sort_s(out, items)
    out.phases["splitters"] += candidates * (log2(items + 1) + 1) * out.costs.comparison


def _exchange(out: Forecast, level: Level) -> None:
    """With combining, the busiest rank is a forwarder, which sends for its whole team."""
    point, costs, (ranks, parts, team, forwarders) = out.point, out.costs, level
    items, size = point.items_per_rank, point.items_per_rank * point.item_bytes
    to_ranks = parts >= ranks
    out.phases["exchange"] += size * costs.copy / parts / point.threads if to_ranks else 0
    # Above the last level, an edge between two receivers cuts about one bundle per sender in two.
    targets = parts - 1 + (0 if to_ranks else team)
    bundles = targets * -expm1(-team * items / targets) if targets else 0
    moved = size * (1 - 1 / parts) if to_ranks else size
    pieces = (parts - 1 if to_ranks else parts) * -expm1(-items / parts)
    sent = moved + pieces * TUNING["PieceHeaderBytes"]
    messages = _messages(point, bundles, team * moved)
    out.phases["exchange"] += costs.all_to_all(ranks, messages / team, moved, TUNING["Window"])
    if team > 1:
        out.tree("exchange", team, 8 * parts * _SCAN)
        handed = min(forwarders, pieces)
        out.send(_messages(point, handed, moved), sent)
        out.phases["exchange"] += team * moved / forwarders * costs.copy
    out.send(messages / max(forwarders, 1), team * sent / max(forwarders, 1))


def _messages(point: Point, bundles: float, size: float) -> float:
    """OpenSHMEM takes a header, a transfer and an acknowledgement. MPI packs a short payload."""
    if point.transport == "shmem":
        return 3 * bundles
    return bundles * (1 if size <= bundles * TUNING["PackedBytes"] else 2)


def simulation(point: Point, items: float) -> SimulationEffort:
    # The forwarders' buffers hold half as much again as their teams send.
    buffers = min(1.5 * point.items_per_rank * point.item_bytes, TUNING["MostForwardedBytes"])
    peers = 2 * point.ranks if point.levels == 1 else 15 * log2(point.ranks + 1)
    pair_bytes = 600 if point.levels == 1 else 0
    return SimulationEffort(point.ranks * peers, items * 0.15e-6, pair_bytes, buffers)
