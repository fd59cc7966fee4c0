"""Which nodes a screen or a nodelist gets, wherever the site names its partition."""

import json
import os

import pytest
from support.commands import script

from tidesort.harness.launch import nodes
from tidesort.harness.preparation import manifest_for, planner_for, whole_plan
from tidesort.library.errors import InputError
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep

SITE = {"scheduler": "slurm", "cores_per_node": 1, "memory_per_node": "4GiB", "max_nodes": 8}
SINFO = """a1|small*|idle|
a2|small*|idle|
b1|big|idle|ib
b2|big|idle|ib,new
b3|big|idle|new
g1|gpu|idle|"""


@pytest.fixture(autouse=True)
def sinfo(tmp_path, monkeypatch):
    script(tmp_path / "sinfo", f"echo '{SINFO}'")
    script(tmp_path / "scontrol", "echo 'ReservationName=week Nodes=b[2-3] NodeCnt=2'")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--mem-per-cpu=1G", "--exclusive"], "a1 a2"),
        (["--partition=big"], "b1 b2 b3"),
        (["--partition big"], "b1 b2 b3"),
        (["-p gpu", "-pbig"], "b1 b2 b3"),
        (["--part='big' -C ib"], "b1 b2"),
        (["-p big", "--exclude=b[1-2]"], "b3"),
        (["-p big", "--reservation=week"], "b2 b3"),
    ],
)
def test_a_screen_follows_scheduler_options_over_the_sites_fields(options, expected):
    site = Site(**SITE, partition="small", scheduler_options=options)
    assert nodes.to_screen(site) == expected.split()


def test_a_screen_follows_sbatchs_variables(monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "gpu")
    assert nodes.to_screen(Site(**SITE, partition="big")) == ["g1"]


def test_a_screen_refuses_a_nodelist_that_would_replace_its_own():
    with pytest.raises(InputError, match="Move --nodelist"):
        nodes.to_screen(Site(**SITE, scheduler_options=["-w a1"]))


def test_a_screen_follows_the_access_of_the_sites_reframe(tmp_path):
    partition = {"name": "mc", "scheduler": "squeue", "launcher": "srun", "environs": ["gnu"]}
    partition["access"] = ["-p big", "--constraint=ib"]
    system = {"name": "mine", "hostnames": [".*"], "partitions": [partition]}
    config = tmp_path / "settings.json"
    config.write_text(json.dumps({"systems": [system], "environments": [{"name": "gnu"}]}))
    own = {"config": str(config), "system": "mine:mc", "environment": "gnu"}
    assert nodes.to_screen(Site(**SITE, reframe=own)) == ["b1", "b2"]
    assert nodes.to_screen(Site(**SITE, reframe=own, constraint="new")) == ["b2"]
    with pytest.raises(InputError, match="ReFrame finds no mine:other"):
        nodes.to_screen(Site(**SITE, reframe=own | {"system": "mine:other"}))


def planned(**site):
    planner = planner_for(Sweep(nodes=[1, 2, 3, 4], items=1, launches=2), Site(**SITE, **site))
    return planner.listing(whole_plan(planner, manifest_for(planner)))


def test_each_job_takes_listed_nodes_of_its_own_partition():
    plan = planned(nodelist="a2,b[1-3],x9", partitions=["gpu", "small", "big"])
    assert len(plan.jobs) == 6
    for job in plan.jobs:
        held = {"small": {"a2"}, "big": {"b1", "b2", "b3"}}[job.partition]
        assert len(held.intersection(job.hosts)) == len(job.hosts) == job.nodes
    assert [point.reason for point in plan.set_aside] == ["needs 4 nodes, and the site allows 3"]
    partition, node = plan.adjustments
    assert ("1 partition" in partition, "x9" in node) == (True, True)


def test_a_nodelist_outside_every_partition_is_refused():
    with pytest.raises(InputError, match="holds enough of the nodes"):
        planned(nodelist="g1", partitions=["small", "big"])
