"""A plain machine, and simulating one point on it."""

import shutil

import pytest

from support.commands import tidesort
from tidesort.schema.records import Record

simgrid = pytest.mark.skipif(not shutil.which("smpicxx"), reason="SimGrid is not installed")

PLAIN = {
    "nodes": 64,
    "cores": 4,
    "topology": "flat",
    "bandwidth": "1 GB/s",
    "latency": "1 us",
    "message_cost": "10 us",
    "comparison": "10 ns",
    "vector_sort": "1 ns",
    "merge": "1 ns",
    "copy_rate": "5 GB/s",
}


def simulate(machine, *flags):
    done = tidesort("bench", "--simulate", machine, "--json", *flags)
    assert done.returncode == 0, done.stderr
    return Record.model_validate_json(done.stdout)
