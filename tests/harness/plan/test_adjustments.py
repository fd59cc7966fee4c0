"""A plan says which settings it changes or ignores, and the example sites get sound plans."""

import json

import pytest
from support.commands import saved, tidesort

from tidesort.harness.plan.planner import Planner
from tidesort.harness.preparation import load_site, manifest_for, whole_plan
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep, load_sweep

SITE = {"scheduler": "slurm", "cores_per_node": 8, "memory_per_node": "256GiB", "max_nodes": 4}
SORT = {"nodes": 2, "items": 10}
LINKS = {"nodes": 4, "probes": "links"}


def listing(sweep, site, allocation=()):
    planner = Planner(sweep, site, allocation)
    return planner.listing(whole_plan(planner, manifest_for(planner)))


@pytest.mark.parametrize(
    ("sweep", "site", "note"),
    [
        (SORT | {"items": "100M", "repeats": 50}, {}, "repeats is lowered from 50 to as few as"),
        (SORT | {"repeats": 1, "balance": True}, {}, "repeats is raised to 2"),
        ({"ranks": 2, "items": 1, "ranks_per_node": 4}, {}, "ranks_per_node is lowered"),
        (LINKS | {"ranks_per_node": 4}, {}, "ranks_per_node is ignored for links"),
        (LINKS | {"items": 5, "threads": 2}, {}, "items and threads are ignored for probes"),
        (LINKS | {"trace": True}, {}, "trace is ignored"),
        (LINKS | {"backends": "mpi, shmem"}, {}, "shmem has no probe links"),
        (LINKS | {"screen": True}, {"nodelist": "n[1-3]"}, "links runs on at most 3 nodes"),
        ({"nodes": 1, "probes": "links, latency"}, {}, "links is left out"),
        (SORT | {"backends": "merge", "levels": 2}, {}, "levels is ignored for merge"),
        (SORT | {"message_sizes": True}, {}, "message_sizes is ignored"),
        (SORT | {"timeout": "3h"}, {"max_time": "1h"}, "timeout is cut short by max_time, 1:00"),
        (SORT | {"reserve_largest": True}, {}, "reserve_largest is ignored"),
        ({"ranks": 3, "total_items": 10}, {}, "total_items is rounded down"),
        ({"ranks": 9, "items": 1}, {"scheduler": "local", "max_nodes": 1}, "binding is none"),
        (SORT, {"builder": "spack", "compiler": "CC"}, "compiler is ignored"),
    ],
)
def test_a_changed_or_ignored_setting_is_named(sweep, site, note):
    (said,) = listing(Sweep(**sweep), Site(**SITE | site)).adjustments
    assert note in said


def test_a_queues_settings_are_ignored_only_inside_an_allocation():
    asked = (Sweep(**SORT, ranks_per_node=4), Site(**SITE, partition="big"))
    assert listing(*asked).adjustments == []
    assert listing(*asked, ["a", "b"]).adjustments == ["partition is ignored inside an allocation."]


@pytest.mark.parametrize("site", ["bluewaters", "frontier", "lumi", "perlmutter"])
def test_each_example_site_can_plan_a_score(site):
    plan = listing(load_sweep("score"), site := load_site(site))
    assert [job.nodes for job in plan.jobs] == [site.max_nodes] * 6


def test_a_sites_own_bound_on_a_point_holds():
    site = load_site("frontier").model_copy(update={"max_point_node_hours": 100})
    (point,) = listing(load_sweep("score"), site).set_aside
    assert "max_point_node_hours is 100" in point.reason


def test_the_command_prints_the_adjustments_and_costs_lumi_as_lumi(tmp_path):
    sweep = saved(tmp_path / "s.yaml", **LINKS, ranks_per_node=4)
    plan = json.loads(tidesort("plan", sweep, "--site", "lumi", "--json").stdout)
    assert "on the machine lumi" in plan["basis"]
    assert plan["adjustments"][0] in tidesort("plan", sweep, "--site", "lumi").stdout
