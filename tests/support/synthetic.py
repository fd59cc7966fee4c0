"""Seeded synthetic sweeps, and how often the verdicts on them are right."""

import json
from collections import Counter
from itertools import count

import numpy as np

from tidesort.analysis.verdicts.changepoints import shared_changes
from tidesort.analysis.verdicts.comparison import TOLERANCE, compare
from tidesort.analysis.verdicts.hosts import screen
from tidesort.analysis.verdicts.levels import History, levels_of
from tidesort.schema.records import PHASES, Record
from tidesort.schema.runs import Run

SHARES = np.array([0.5, 0.02, 0.001, 0.279, 0.2])
_launches = count()


def record(time=1.0, shares=SHARES, **fields):
    defaults = {
        "origin": "measured",
        "status": "verified",
        "machine": "test",
        "launch": f"{next(_launches):016x}",
        "backend": "mpi",
        "ranks": 2,
        "items_per_rank": 1000,
        "total_s": [time],
        "phases_s": {phase: [time * share] for phase, share in zip(PHASES, shares, strict=True)},
        # Pydantic would copy these defaults deeply, which takes most of the time.
        **{name: {} for name in ("first_phases_s", "counts", "environment")},
    }
    return Record(**defaults | fields)


def launches(*times, **fields):
    return [record(time, **fields) for time in times]


def probed(
    factor=1.0, probe="latency", unit="us", values=(1, 100), paths=("across nodes",), **more
):
    """A probe's launch, with `values` times `factor` at 8 bytes and at 1 MiB."""
    setting = {"operation": "send", "senders": 1, "buffer": "reused"}
    samples = [
        setting | {"where": where, "bytes": size, "value": value * factor}
        for where in paths
        for size, value in zip((8, 2**20), values, strict=True)
    ]
    empty = {"items_per_rank": 0, "total_s": [], "phases_s": {}}
    return record(kind="probe", probe=probe, unit=unit, samples=samples, **empty | more)


def sweep(rng, points=20, launches=8, noise=0.03, strays=0.0, slow=None, stray=2):
    """`slow` is a point's index and a phase's, which gains 20% of the total.

    A share `strays` of the launches takes `stray` times as long.
    """
    records = []
    for index in range(points):
        for _ in range(launches):
            # Each phase also varies against the others, while the total keeps its noise.
            shares = SHARES * rng.lognormal(0, noise, len(SHARES))
            shares /= shares.sum()
            if slow and slow[0] == index:
                shares[slow[1]] += 0.2
            time = 0.01 * (index + 1) * rng.lognormal(0, noise) * shares.sum()
            time *= stray if rng.random() < strays else 1
            records.append(record(time, shares / shares.sum(), items_per_rank=1000 + index))
    return Run(records)


def nodes(rng, size=2000, slow=5, spread=0.02):
    """A screen of single nodes, and the names of those that are 20% slower."""
    names = [f"n{index:04}" for index in range(size)]
    bad = set(rng.choice(names, slow, replace=False).tolist())
    records = [
        record(
            rng.lognormal(0, spread) * (1.2 if name in bad else 1),
            nodes=1,
            environment={"hosts": [name]},
        )
        for name in names
    ]
    return Run(records, hosts=names), bad


def nightly_times(rng, factors, points=20, launches=4, shared=False):
    """Times by night, point and launch, with 2% noise between nights and 3% between launches.

    `factors` has one for each night. If `shared`, all points have the same noise in a night.
    """
    by_night = rng.lognormal(0, 0.02, (len(factors), 1 if shared else points, 1))
    by_launch = rng.lognormal(0, 0.03, (len(factors), points, launches))
    return np.reshape(factors, (-1, 1, 1)) * by_night * by_launch


def nights(rng, factors, environments=None, **shape):
    """A run for each night. What a factor adds to the time goes to the exchange."""
    runs = []
    for night, by_point in enumerate(nightly_times(rng, factors, **shape)):
        shares = (SHARES + np.eye(len(SHARES))[3] * (factors[night] - 1)).clip(0) / factors[night]
        fields = {"shares": shares, "environment": environments[night] if environments else {}}
        records = [
            record(time, items_per_rank=1000 + index, **fields)
            for index, times in enumerate(by_point.tolist())
            for time in times
        ]
        runs.append(Run(records, name=f"night{night:02}"))
    return runs


def judged_history(rng, factors, shared=False, modes=0.0, lost=0.0, strays=0, **shape):
    """What `trend` finds in such nights, without the cost of making their records.

    A share `modes` of the launches is 1.3 times as slow, and a share `lost` of the nights has no
    times, while `strays` nights are twice as slow. Returns the nights that ran, the changes and
    the exit status.
    """
    times = nightly_times(rng, factors, shared=shared, **shape)
    times[rng.choice(len(factors), strays, replace=False)] *= 2
    if modes:
        times *= np.where(rng.random(times.shape) < modes, 1.3, 1)
    ran = np.flatnonzero(rng.random(len(factors)) >= lost) if lost else np.arange(len(factors))
    histories = [History(ran, each) for each in np.median(times, axis=2)[ran].T]
    levels = levels_of(histories, TOLERANCE)
    changes = shared_changes(levels, TOLERANCE)
    if any(change.stands for change in changes):
        return ran, changes, 1
    return ran, changes, 3 if any(each.doubt for each in levels) else 0


def change_found_rate(trials, seed, size=0.1, **noise):
    """The share of 60 nights with a sudden change where it is the one finding, within one night."""
    rng = np.random.default_rng(seed)
    found = 0
    for night in rng.integers(5, 56, trials):
        factors = np.where(np.arange(60) < night, 1, 1 + size)
        ran, changes, status = judged_history(rng, factors, **noise)
        places = np.searchsorted(ran, [night, *(change.run for change in changes)])
        found += status == len(changes) == 1 and abs(places[1] - places[0]) <= 1
    return found / trials


def history_statuses(trials, seed, drift=0.0, **noise):
    """The share of 60 nights with each exit status."""
    rng = np.random.default_rng(seed)
    line = np.linspace(1, 1 + drift, 60)
    found = Counter(judged_history(rng, line, **noise)[2] for _ in range(trials))
    return {status: found[status] / trials for status in (0, 1, 3)}


def save(folder, records, expected=(), **sweep_fields):
    folder.mkdir()
    (folder / "records.jsonl").write_text("".join(each.line() + "\n" for each in records))
    points = [point.model_dump() for point in expected]
    (folder / "sweep.json").write_text(json.dumps({"points": points, **sweep_fields}))
    return folder


def unchanged_statuses(sweeps, seed, **shape):
    """The share of unchanged sweeps with each exit status."""
    rng = np.random.default_rng(seed)
    found = Counter(
        compare(sweep(rng, **shape), sweep(rng, **shape)).exit_status for _ in range(sweeps)
    )
    return {status: found[status] / sweeps for status in (0, 1, 3)}


def found_rate(sweeps, seed, **shape):
    """The share of sweeps where the slow point alone is named, with its phase."""
    rng = np.random.default_rng(seed)
    found = 0
    for _ in range(sweeps):
        index, phase = rng.integers(20), rng.integers(len(PHASES))
        comparison = compare(sweep(rng, **shape), sweep(rng, slow=(index, phase), **shape))
        slower = [each for each in comparison.points if each.verdict == "slower"]
        named = [(each.point.items_per_rank, each.phase) for each in slower]
        found += named == [(1000 + index, PHASES[phase])]
    return found / sweeps


def screened_rate(screens, seed):
    """The share of screens where the five slow nodes are named, and no other."""
    rng = np.random.default_rng(seed)
    found = 0
    for _ in range(screens):
        run, bad = nodes(rng)
        found += {outlier.hosts[0] for outlier in screen(run).outliers} == bad
    return found / screens
