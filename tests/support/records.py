"""Made-up records for the tests of tables, figures and pages."""

import itertools
import math

from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.records import PHASES, Record
from tidesort.schema.results import write_records

COST = {"paper": 160e-9, "mpi": 20e-9, "shmem": 22e-9, "merge": 120e-9}
SHARES = dict(zip(PHASES, (0.5, 0.02, 0.03, 0.2, 0.25), strict=True))
_launches = itertools.count()


def record(backend="mpi", ranks=2, items=100_000, total=None, **fields):
    """A verified record whose first sort takes twice as long as the others."""
    total = COST[backend] * items * (1 + math.log2(ranks) / 5) if total is None else total
    defaults = {
        "origin": "measured",
        "status": "verified",
        "machine": "local",
        "launch": f"{next(_launches):016x}",
        "nodes": 1,
        "first_s": 2 * total,
        "total_s": [total] * 3,
        "phases_s": {phase: [total * share] * 3 for phase, share in SHARES.items()},
        "first_phases_s": {phase: 2 * total * share for phase, share in SHARES.items()},
        "counts": {"messages": 4 * ranks, "extra_bytes": 8 * items + 64 * ranks},
        "environment": {"cpu": "Test CPU", "mpi": "Test MPI 1", "started": "2025-01-01T00:00:00Z"},
    }
    return Record(backend=backend, ranks=ranks, items_per_rank=items, **defaults | fields)


def sweep(backends=BACKENDS, ranks=(1, 2), items=(100_000, 1_000_000, 10_000_000), **fields):
    return [record(*point, **fields) for point in itertools.product(backends, ranks, items)]


def write(folder, records):
    return write_records(folder, records).parent
