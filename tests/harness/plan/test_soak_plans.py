"""What a soak plans: its sorts, its node sets, and jobs that fit time limits and budgets."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidesort.cli import options
from tidesort.harness.plan import memory, soak_jobs, soaks
from tidesort.harness.plan.backlog import Backlog
from tidesort.harness.plan.planner import Planner
from tidesort.harness.preparation import manifest_for, whole_plan
from tidesort.library.errors import InputError
from tidesort.schema.runs import Run
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import load_sweep


def planned(nodes, duration, sweep=None, **site):
    node = {"cores_per_node": 128, "memory_per_node": "256GiB", "max_nodes": nodes}
    site = Site(scheduler="slurm", nodelist=f"n[1-{nodes}]", **node | site)
    planner = Planner(
        options.with_flags(load_sweep("soak"), duration=duration, **sweep or {}), site
    )
    return planner, manifest_for(planner)


def launches(plan):
    return [launch for job in plan.jobs for launch in job.steps or [job]]


def seconds_by_host(plan):
    seconds = Counter()
    for launch in launches(plan):
        seconds.update(dict.fromkeys(launch.hosts, sum(trial.soak_s for trial in launch.trials)))
    return seconds


@settings(max_examples=25)
@given(st.integers(1, 700), st.integers(1, 30 * 3600), st.sampled_from([None, "10m", "2h"]))
def test_every_node_gets_the_duration_within_the_time_limit(nodes, seconds, max_time):
    planner, manifest = planned(nodes, f"{seconds}s", max_nodes=256, max_time=max_time)
    plan = whole_plan(planner, manifest)
    assert seconds_by_host(plan) == pytest.approx(dict.fromkeys(manifest.hosts, seconds))
    assert all(min(3, nodes) <= len(launch.hosts) <= 16 for launch in launches(plan))
    for job in plan.jobs:
        assert job.estimate_s <= job.time_limit_s <= (planner.site.max_time or 1e9)
        assert job.placement.nodes == len(job.hosts) <= 256
        # A hang in the last interval must time out before the job does.
        last = job.trials[-1]
        assert sum(t.soak_s for t in job.trials[:-1]) + last.timeout_s < job.time_limit_s


def test_a_long_soak_fills_the_memory_and_has_all_nodes_sorting_at_once():
    planner, manifest = planned(2000, "8h", max_point_node_hours=0.001)
    plan = whole_plan(planner, manifest)
    assert plan.node_hours == pytest.approx(16_000, rel=0.01)
    assert {job.placement.nodes for job in plan.jobs} == {2000}
    step = launches(plan)[0]
    assert 0.6 < memory.node_bytes(step.trials[0].point, step.placement) / 2**38 < 0.9


def test_a_short_soak_has_many_sorts_unless_it_names_a_size():
    planner, manifest = planned(4, "60s")
    assert 0.2 < planner.trial(manifest.points[0], 1).estimate_s <= 0.3
    assert planned(4, "60s", {"items": "10M"})[1].points[0].items_per_rank == 10**7


@pytest.mark.parametrize("nodes", [3, 4, 5, 8])
def test_pairs_give_every_node_two_partners(nodes):
    planner, manifest = planned(nodes, "1h", max_nodes=2)
    plan = whole_plan(planner, manifest)
    pairs = {frozenset(launch.hosts) for launch in launches(plan)}
    assert all(sum(host in pair for pair in pairs) >= 2 for host in manifest.hosts)
    assert min(seconds_by_host(plan).values()) == pytest.approx(3600)


def test_sets_that_are_too_large_shrink_to_the_site():
    planner = Planner(options.with_flags(load_sweep("soak"), nodes=64), Site(cores_per_node=2))
    assert [point.ranks for point in manifest_for(planner).points] == [2]


def test_a_lone_node_that_is_owed_time_gets_partners():
    assert list(soaks.node_sets(list("abcde"), {"d"}, 4)) == [["d", "a", "b"]]


def next_round(planner, manifest, **state):
    return soak_jobs.next_round(planner, Backlog.of(Run.of(manifest, []), planner.site), **state)


def test_a_set_goes_on_without_a_node_that_is_down():
    planner, manifest = planned(4, "1h")
    (job,) = next_round(planner, manifest, unavailable={"n2"}, interval=7).jobs
    assert (job.hosts, job.trials[0].point.ranks) == (["n1", "n3", "n4"], 3 * 128)
    assert job.trials[0].planned == manifest.points[0]
    assert [trial.interval for trial in job.trials] == list(range(7, 7 + 48))
    assert not next_round(planner, manifest, busy={"n1"}).jobs


def test_the_nodes_share_a_small_budget_equally():
    planner, manifest = planned(64, "8h", max_nodes=32)
    plan = next_round(planner, manifest, left=32)
    assert sum(job.node_hours(job.time_limit_s) for job in plan.jobs) <= 32
    seconds = seconds_by_host(plan)
    assert (len(seconds), len(set(seconds.values()))) == (64, 1)
    assert seconds["n1"] > 1000
    assert list(next_round(planner, manifest, left=0.1).set_aside) == manifest.points


@pytest.mark.parametrize("text", ["8", "0s", "-1h", "1:30", "soon", "101d", "nan", ""])
def test_a_wrong_duration_is_refused_with_the_fix(text):
    with pytest.raises(InputError, match=r"--duration: .*Write it like"):
        options.duration(text)


@pytest.mark.parametrize("fields", [{"backends": "merge"}, {"launches": 2}, {"trace": True}])
def test_what_a_soak_cannot_do_is_refused(fields):
    with pytest.raises(InputError, match="a soak"):
        options.with_flags(load_sweep("soak"), **fields)
