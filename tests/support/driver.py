"""Launching the driver itself, with many points, and reading what it prints."""

import json

from support.commands import mpirun
from tidesort.harness import direct
from tidesort.harness.preparation import load_site
from tidesort.schema.records import Record

RANKS = 4
# Two ranks to a group, which the sort takes for two nodes, and so it can combine.
_IN_GROUPS = 'TIDESORT_GROUP=$((OMPI_COMM_WORLD_RANK / 2)) exec "$@"'


def launch(folder, points, backend="mpi", *flags, ranks=RANKS, **variables):
    """A point is checked unless it is a probe, or says otherwise."""
    usual = {"backend": backend, "ranks": ranks, "items_per_rank": 2000, "repeats": 1}
    usual["record"] = {"machine": "here", "launch": "one"}
    whole = [usual | {"checked": "probe" not in point} | point for point in points]
    (folder / "points.json").write_text(json.dumps(whole))
    driver = direct.built(load_site("local"), backend) / f"bin/tidesort-bench-{backend}"
    command = ["sh", "-c", _IN_GROUPS, "sh", driver, *flags, folder / "points.json"]
    return mpirun(ranks, *command, OMPI_MCA_memory="^patcher", **variables)


def printed(done, mark="record"):
    assert done.returncode == 0, done.stdout + done.stderr
    lines = (line.partition(" ") for line in done.stdout.splitlines())
    return [Record.model_validate_json(text) for at, _, text in lines if at == f"tidesort-{mark}"]
