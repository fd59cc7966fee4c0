"""Several partitions, a constraint and one budget, under a real Slurm."""

import pytest
from support.cluster import SITE
from support.commands import saved

from tidesort.schema.results import read_records

pytestmark = pytest.mark.cluster


def test_each_job_runs_in_its_partition_on_the_nodes_of_the_constraint(tmp_path, cluster):
    for node, features in {
        "node1": "eth",
        "node2": "ib,a",
        "node3": "ib,c",
        "node4": "ib,b",
    }.items():
        cluster.ask(
            "scontrol",
            "update",
            f"NodeName={node}",
            f"AvailableFeatures={features}",
            f"ActiveFeatures={features}",
        )
    partitions = [{"name": "batch", "max_nodes": 1}, {"name": "urgent", "min_nodes": 2}]
    site = saved(tmp_path / "site.yaml", **SITE, partitions=partitions, constraint="ib&(a|b)")
    # One size at a time, since a job in `urgent` would pre-empt the other.
    sweep = {"nodes": [1, "50%"], "ranks_per_node": 1, "items": "0.01%", "stop_at_wrong": True}
    sweep = saved(tmp_path / "s.yaml", **sweep, budget=0.1, reserve_largest=True)
    done = cluster.tidesort("run", sweep, "--site", site, "--out", tmp_path / "out", "--no-report")
    assert done.returncode == 0, done.stderr
    small, large = (record.environment for record in read_records(tmp_path / "out"))
    assert set(small["hosts"]) < set(large["hosts"]) == {"node2", "node4"}
    for seen, partition in ((small, "batch"), (large, "urgent")):
        assert f"Partition={partition} " in cluster.ask("scontrol", "show", "job", seen["job_id"])
