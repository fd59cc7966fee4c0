"""Made-up soaks, for the tests of their verdict and their report."""

import json
from datetime import datetime, timedelta, timezone

from support.records import record, write
from tidesort.schema.hostlists import expand
from tidesort.schema.runs import Run

START = datetime(2026, 3, 1, 8, tzinfo=timezone.utc)
ITEMS = 125_000_000  # With one rank on each node, a sort of one second runs at 1 GB/s per node.
RANKS = 4


def at(seconds):
    return START + timedelta(seconds=seconds)


def changed(*places, time=0):
    """Each place is a host, for its memory, or a sender and a receiver."""
    counts = [
        {"where": "memory", "host": place}
        if isinstance(place, str)
        else {"where": "transfer", "host": place[0], "to_host": place[1]}
        for place in places
    ]
    events = [each | {"rank": 0, "time": at(time), "seed": 7} for each in counts[:4]]
    return {"events": events, "counts": [each | {"events": 1} for each in counts]}


def interval(hosts, index, length=600, sort_s=1.0, wrong=(), failure=None, wait=0, **fields):
    """`wrong` holds a place for each wrong sort. `failure` is a kind, and then its hosts."""
    ranks, start = len(expand(hosts)), wait + index * length
    soaked = {"index": index, "start": at(start), "seconds": length, "hosts": hosts}
    fields = {"kind": "soak", "soak": True, "checked": True, "nodes": ranks} | fields
    fields |= {"total_s": [], "first_s": None, "phases_s": {}, "first_phases_s": {}, "counts": {}}
    fields |= {"environment": {}, "planned_ranks": None if ranks == RANKS else RANKS}
    if failure:
        kind, *known = failure
        soaked["failure"] = {"kind": kind, "time": at(start + length), "hosts": known}
        fields |= {"status": "failed", "reason": f"it ended in a {kind}"}
    else:
        sorts = int(length / sort_s)
        soaked |= {"sorts": sorts, "wrong_sorts": len(wrong)}
        soaked["bytes_verified"] = (sorts - len(wrong)) * ranks * ITEMS * 8
        soaked["sort_s"] = {"min": 0.9 * sort_s, "median": sort_s, "max": 2 * sort_s}
    if wrong:
        fields |= {"status": "wrong", "reason": "the data changed"}
        fields["corruption"] = changed(*wrong, time=start + 5)
    return record(ranks=ranks, items=ITEMS, soaked=soaked, **fields)


def soak(sets=("n[1-4]", "n[5-8]"), intervals=6, length=600, changes=None):
    """`changes` maps a node set and an index to the arguments of that interval."""
    records = [
        interval(hosts, index, length, **(changes or {}).get((hosts, index), {}))
        for index in range(intervals)
        for hosts in sets
    ]
    return run_of(records, ",".join(sets), intervals * length)


def run_of(records, hosts, duration):
    point = interval(f"n[1-{RANKS}]", 0).point
    return Run(records, [point], expand(hosts), duration=duration, name="soak")


def stored(folder, run):
    write(folder, [*run.records, *run.lost_attempts])
    sweep = {"name": "soak", "duration": f"{run.duration}s"}
    points = [point.model_dump() for point in run.expected]
    manifest = {"sweep": sweep, "points": points, "hosts": list(run.hosts)}
    (folder / "sweep.json").write_text(json.dumps(manifest))
    return folder
