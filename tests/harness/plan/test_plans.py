"""Sweeps and plans. Nothing is launched."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidesort.harness.launch import launchers
from tidesort.harness.plan.planner import Planner
from tidesort.harness.preparation import load_site, manifest_for, whole_plan
from tidesort.schema import sites, sweeps, yamlfile
from tidesort.schema.machines import load_machine
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep, load_sweep


def plan(sweep, site, budget=None):
    planner = Planner(sweep, site)
    return planner.plan(planner.backlog(planner.points()).pending(), budget)


def trials(plan):
    return [trial for job in plan.jobs for trial in job.trials]


@pytest.mark.parametrize("site", yamlfile.builtin_names(sites.BUILTIN))
@pytest.mark.parametrize(
    "sweep", sorted({*yamlfile.builtin_names(sweeps.BUILTIN)} - {"screen", "soak"})
)
def test_each_point_is_planned_or_set_aside(sweep, site):
    sweep, site = load_sweep(sweep), load_site(site)
    made = plan(sweep, site)
    assert {trial.point for trial in trials(made)} ^ set(made.set_aside) == set(
        Planner(sweep, site).points()
    )
    assert all(job.estimate_s <= job.time_limit_s <= (site.max_time or 1e9) for job in made.jobs)
    assert Site.model_validate_json(site.model_dump_json()) == site


@pytest.mark.parametrize("site", ["bluewaters", "frontier", "lumi", "perlmutter"])
def test_merge_at_160000_ranks_is_set_aside(site):
    made = plan(load_sweep("paper"), load_site(site))
    assert sum(p.backend == "merge" and p.ranks == 160_000 for p in made.set_aside) == 3


def test_large_points_get_fewer_repetitions():
    made = plan(load_sweep("paper"), load_site("bluewaters"))
    repeats = {t.point.ranks: t.repeats for t in trials(made) if t.point.backend == "paper"}
    assert (repeats[1024], repeats[160_000]) == (5, 1)


@given(st.floats(0.001, 5000))
def test_a_plan_keeps_to_its_budget(budget):
    made = plan(load_sweep("acceptance"), load_site("frontier"), budget)
    assert 0 < made.node_hours <= budget * (1 + 1e-9)
    order = [(job.launch_index, job.placement.nodes, job.placement.ranks) for job in made.jobs]
    assert order == sorted(order)


def test_auto_fills_the_site():
    points = Planner(load_sweep("acceptance"), load_site("frontier")).points()
    nodes = {p.ranks // (p.ranks_per_node or 56) for p in points}
    assert nodes == {2**power for power in range(14)} | {9472}
    assert {p.ranks for p in Planner(load_sweep("local"), Site(cores_per_node=6)).points()} == {
        1,
        2,
        4,
    }


def test_strong_scaling_divides_the_total():
    points = Planner(load_sweep("strong"), Site(cores_per_node=8)).points()
    assert {p.ranks * p.items_per_rank for p in points} == {2**24}
    assert {p.ranks for p in points} == {1, 2, 4, 8}


def test_threads_and_levels_leave_the_baselines_alone():
    sweep = Sweep(backends="mpi, merge", nodes=2, items=1, threads=[1, 8], levels=[1, 2])
    points = {
        (p.backend, p.ranks, p.threads, p.levels)
        for p in Planner(sweep, load_site("lumi")).points()
    }
    tuned = {("mpi", 256 // threads, threads, levels) for threads in (1, 8) for levels in (1, 2)}
    assert points == tuned | {("merge", 256, 1, "auto")}


def test_jobs_take_the_named_nodes_in_turn():
    site = Site(**load_site("slurm").model_dump() | {"nodelist": "n[08-11]", "exclude": "n09"})
    planner = Planner(Sweep(nodes=[2, 4], items=1, launches=2), site)
    made = whole_plan(planner, manifest_for(planner))
    assert [job.hosts for job in made.jobs] == [["n08", "n10"], ["n11", "n08"]]
    assert list(made.set_aside.values()) == ["needs 4 nodes, and the site allows 3"]


def test_the_default_sweep_repeats_all_but_the_most_expensive_points():
    made = plan(load_sweep("local"), Site(cores_per_node=2, memory_per_node="16GiB"))
    launches = Counter(trial.point for trial in trials(made))
    expensive = {
        p for p in launches if p.backend in ("paper", "merge") and p.items_per_rank == 10**7
    }
    assert (len(launches), len(expensive)) == (24, 4)
    assert all(count == (1 if point in expensive else 5) for point, count in launches.items())


def test_the_heap_holds_the_largest_point():
    (job,) = plan(Sweep(backends="shmem", nodes=1, items="1K, 50M"), load_site("lumi")).jobs
    assert launchers.heap_variables(job)["SHMEM_SYMMETRIC_SIZE"] == "446M"


def test_the_driver_gets_the_costs_of_a_machine_that_the_site_names(tmp_path):
    for site, message_cost in (
        (Site(machine="lumi"), load_machine("lumi").message_cost.value),
        (Site(), None),
    ):
        (job,) = plan(Sweep(ranks=1, items=1, combine="on"), site).jobs
        job.write(tmp_path)
        (point,) = json.loads((tmp_path / "points.json").read_text())
        assert (point.get("message_cost_s"), point["combine"]) == (message_cost, "on")
