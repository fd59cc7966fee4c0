"""The costs of the tuned sort, over either transport."""

from math import ceil, expm1, log, log2, sqrt
from statistics import NormalDist

from tidesort.model.backends import Forecast, SimulationEffort, sort_units
from tidesort.model.levels import Level, forwarded_share, messages_per_bundle, schedule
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
        _exchange(out, level, _waves(out, level))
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
        if parts > 1 and out.point.threads == 1:  # Its own piece first joins the others.
            out.phases["finish"] += _copy_s(out) / parts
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


def _waves(out: Forecast, level: Level) -> int:
    """Counts a level's waves, and charges the reductions that plan them and keep them apart."""
    ranks, parts, items = level.ranks, level.parts, out.point.items_per_rank
    most = TUNING["WavePieces"]
    if min(ranks, items) <= most:
        return 1
    out.tree("layout", ranks, 8 * parts * _SCAN)
    # The length of a share has a Poisson distribution, which is nearly normal.
    filled = -expm1(-items / parts)
    short = NormalDist(items / parts, sqrt(items / parts)).cdf(ceil(items / most) - 0.5)
    waves = ceil(ranks * max(short - (1 - filled), 0) / most)
    if waves <= 1:
        return 1
    if parts >= ranks:
        out.tree("layout", ranks, 8 * parts, times=2)
        out.tree("exchange", ranks, 8 * parts, times=waves - 1)
        return waves
    # The ranks count the shares for each receiver and, if those are too many, for each stripe.
    stripes = ceil(2 * (parts * filled + 1) / most) if parts * filled + 1 > most else 1
    out.tree("layout", ranks, 8 * parts * _SCAN, times=min(stripes, 2))
    out.tree("layout", ranks, 8, times=min(stripes, 2))
    out.tree("exchange", ranks, 8, times=stripes - 1)
    return stripes


def _exchange(out: Forecast, level: Level, waves: int) -> None:
    """With combining, the busiest rank is a forwarder, which sends for its whole team."""
    point, costs, (ranks, parts, team, forwarders, packs) = out.point, out.costs, level
    items, size = point.items_per_rank, point.items_per_rank * point.item_bytes
    to_ranks = parts >= ranks
    out.waves += waves
    if to_ranks and point.threads > 1:  # A single thread leaves its own piece in scratch.
        out.phases["exchange"] += size * costs.copy / parts / point.threads
    moved = size * (1 - 1 / parts) if to_ranks else size
    pieces = (parts - 1 if to_ranks else parts) * -expm1(-items / parts)
    sent = moved + pieces * TUNING["PieceHeaderBytes"]
    out.cross(ranks, sent * (ranks / (ranks - 1) if to_ranks and ranks > 1 else 1))

    def messages(bundles: float, length: float) -> float:
        return bundles * messages_per_bundle(point, level, length / bundles) if bundles else 0

    def from_team(senders: int) -> float:
        # Above the last level, the edge of a receiver or a stripe cuts some bundles in two.
        targets = parts - 1 + (0 if to_ranks else senders * waves)
        bundles = targets * -expm1(-senders * items / targets) if targets else 0
        return messages(bundles, senders * moved)

    share = forwarded_share(level, size, waves)
    direct, bundled = (1 - share) * from_team(1), share * from_team(team)
    seconds = costs.all_to_all(ranks, direct + bundled / team, sent, TUNING["Window"])
    # A rank packs and unpacks while the NIC serves the others.
    out.phases["exchange"] += max(seconds, 2 * moved * costs.copy) if packs else seconds
    out.send(direct, (1 - share) * sent)
    if team > 1:
        out.tree("exchange", team, 8 * parts * _SCAN, times=waves)
        handed = min(forwarders * waves, pieces)
        staying = min(costs.ranks_per_node / ranks, 1)  # Pieces for its own node go directly.
        own = staying * from_team(1) + (1 - staying) * messages(handed, moved)
        out.send(share * own, share * sent)
        out.send(bundled / forwarders, share * team * sent / forwarders)
        # If there are more waves than a forwarder has parts, only some forwarders work in each.
        busy = min(forwarders, parts / waves)
        out.phases["exchange"] += share * team * moved / busy * costs.copy


def simulation(point: Point, items: float) -> SimulationEffort:
    # The forwarders' buffers hold half as much again as their teams send.
    buffers = min(1.5 * point.items_per_rank * point.item_bytes, TUNING["MostForwardedBytes"])
    peers = 2 * point.ranks if point.levels == 1 else 15 * log2(point.ranks + 1)
    pair_bytes = 600 if point.levels == 1 else 0
    return SimulationEffort(point.ranks * peers, items * 0.15e-6, pair_bytes, buffers)
