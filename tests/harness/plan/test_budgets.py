"""Budgets: what the plan lists and warns of, and what the rounds of a run then submit."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import saved, tidesort

from tidesort.harness.plan.planner import Planner
from tidesort.report.formats.terminal import terminal
from tidesort.report.sections.plan import plan_blocks
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep, load_sweep

LARGE = {"scheduler": "slurm", "cores_per_node": 128, "memory_per_node": "256G", "max_nodes": 2000}


def acceptance(budget, **site):
    return Planner(
        load_sweep("acceptance").model_copy(update={"budget": budget}), Site(**LARGE | site)
    )


def listed(planner):
    return planner.plan(planner.backlog(planner.points()).pending(), planner.sweep.budget)


def rounds(planner, slowness):
    """The jobs that a run submits if each takes so many times its estimate, and what it skips."""
    backlog, left, jobs = planner.backlog(planner.points()), planner.sweep.budget, []
    whole = listed(planner)
    while (plan := planner.next_round(whole, backlog.pending(), left)).jobs:
        assert sum(job.node_hours(job.time_limit_s) for job in plan.jobs) <= left * (1 + 1e-6)
        for job in plan.jobs:
            assert job.estimate_s <= job.time_limit_s
            left -= job.node_hours(min(job.time_limit_s, slowness * job.estimate_s))
            jobs.append(job)
            for trial in job.trials:
                backlog.settle(trial.point, job.hosts)
    assert set(plan.set_aside) == {launch.point for launch in backlog.pending()}
    assert len({job.launch for job in jobs}) == len(jobs)
    return jobs


@settings(max_examples=10, deadline=None)
@given(st.floats(0.5, 60), st.sampled_from([0.2, 1, 2, 1000]))
def test_a_run_keeps_the_reserve_and_every_job_that_the_plan_did_not_warn_of(budget, slowness):
    planner = acceptance(budget, max_nodes=24)
    whole, jobs = listed(planner), rounds(planner, slowness)
    ran = [(job.trials, job.time_limit_s) for job in jobs]
    shown = planner.listing(whole).jobs
    safe = [job for job, row in zip(whole.jobs, shown, strict=True) if not row.at_risk]
    assert ran[: len(safe)] == [(job.trials, job.time_limit_s) for job in safe]
    (largest,) = (job for job in whole.jobs if job.reserve)
    assert largest.placement.nodes == 24
    assert largest.trials[0] in [job.trials[0] for job in jobs]
    assert jobs[0].placement.nodes == 1


def test_savings_pay_for_what_was_set_aside():
    planner = acceptance(5, max_nodes=24)
    launches = [
        sum(len(job.trials) for job in jobs)
        for jobs in (listed(planner).jobs, rounds(planner, 0.01))
    ]
    assert launches[0] < launches[1] == 3 * len(planner.points())


def test_the_default_budget_reaches_2000_nodes():
    nodes = [job.placement.nodes for job in rounds(acceptance(load_sweep("acceptance").budget), 1)]
    assert (nodes[0], max(nodes)) == (1, 2000)


def sorts(plan):
    return [job for job in plan.jobs if not job.trials[0].point.probe]


def test_a_plan_names_the_budget_that_reaches_the_whole_machine():
    short = listed(acceptance(50))
    assert max(job.placement.nodes for job in sorts(short)) < short.out_of_reach.nodes == 2000
    enough = listed(acceptance(short.out_of_reach.budget))
    assert {job.placement.nodes for job in enough.jobs} >= {1, 2, 4, 8, 16, 32, 64, 128, 2000}
    assert enough.out_of_reach is None


@pytest.mark.parametrize("budget", [50, 100, 500, 50_000])
def test_acceptance_on_2000_nodes_fits_one_screen(budget):
    planner = acceptance(budget)
    plan = listed(planner)
    lines = terminal(*plan_blocks(planner.listing(plan), "big")).splitlines()
    assert len(lines) <= 24
    widest, sort = (max(j.placement.nodes for j in jobs) for jobs in (plan.jobs, sorts(plan)))
    assert lines[0].startswith(f"Largest job on big: {widest:,} nodes")
    assert f": {sort:,} nodes, {128 * sort:,} ranks" in lines[0]
    assert lines[0].endswith("2,000 nodes need --budget 134.") == (sort < 2000)
    covered = len({trial.point for job in plan.jobs for trial in job.trials})
    assert any(line.startswith(f"Points covered: {covered} of 97") for line in lines[:3])
    assert any(line.startswith("Warning") for line in lines) == (budget < 50_000)


def test_a_listed_job_that_the_budget_cannot_start_is_warned_of(tmp_path):
    site = LARGE | {"cores_per_node": 1, "max_nodes": 4}
    sweep = {"nodes": [1, 2, 4], "items": 1000, "budget": 0.06}
    assert [job.placement.nodes for job in rounds(Planner(Sweep(**sweep), Site(**site)), 1)] == [
        1,
        2,
    ]
    files = (saved(tmp_path / "a.yaml", **sweep), "--site", saved(tmp_path / "b.yaml", **site))
    assert "time limits of 2 of the 3 jobs (nodes: 2-4)" in tidesort("plan", *files).stdout
    jobs = json.loads(tidesort("plan", *files, "--json").stdout)["jobs"]
    assert [job["at_risk"] for job in jobs] == [False, True, True]
