"""Which checked reruns a run submits."""

import pytest

from tidesort.harness import status
from tidesort.harness.launch import nodes
from tidesort.harness.losses import Losses
from tidesort.harness.plan.planner import Planner
from tidesort.harness.preparation import manifest_for
from tidesort.harness.rounds import Rounds
from tidesort.schema.runs import Run
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep

NODE = {"cores_per_node": 2, "memory_per_node": "4GiB"}
SITE = Site(scheduler="slurm", nodelist="n[1-4]", max_nodes=4, **NODE)


@pytest.fixture(autouse=True)
def down(monkeypatch):
    found = nodes.Unavailable({}, {}, {}, {})
    monkeypatch.setattr(nodes, "unavailable", lambda site: found)
    return found.down


def rounds_of(**fields):
    planner = Planner(Sweep(nodes=[2], items=[100], **fields), SITE)
    return Rounds(planner, manifest_for(planner), Losses(planner.sweep.screen))


def launched(rounds, records):
    plan = rounds.next(Run.of(rounds.manifest, records), [])
    return [launch for job in plan.jobs for launch in job.steps or [job]]


def result(job, state, **environment):
    return job.record(job.trials[0], {"status": state}, hosts=job.hosts, **environment)


def test_a_wrong_point_runs_once_more_on_its_nodes_and_stays_wrong(down):
    rounds = rounds_of(launches=2)
    records = [result(job, "wrong", nodelist="n[3-4]") for job in launched(rounds, [])]
    (rerun,) = launched(rounds, records)
    assert (rerun.hosts, rerun.trials[0].point.checked) == (["n3", "n4"], True)
    records.append(result(rerun, "verified"))
    assert records[-1].rerun_of == records[0].launch
    assert not launched(rounds, records)
    run = Run.of(rounds.manifest, records)
    assert [each.state for each in run.results] == ["wrong"]
    assert status.count(run, SITE) == (0, 2, 0)
    down["n4"] = "Slurm has it as down"
    assert not launched(rounds, records[:2])


def test_a_screen_runs_each_wrong_node_set_again():
    rounds = rounds_of(screen=True)
    first, second = launched(rounds, [])
    (rerun,) = launched(rounds, [result(first, "verified"), result(second, "wrong")])
    assert (rerun.hosts, rerun.trials[0].rerun_of) == (second.hosts, second.launch)


def test_a_rerun_needs_its_share_of_the_budget():
    records = [result(job, "wrong") for job in launched(rounds_of(), [])]
    assert launched(rounds_of(budget=1), records)
    assert not launched(rounds_of(budget=0.001), records)


@pytest.mark.parametrize("fields", [{"backends": ["merge"]}, {"checked": True}])
def test_there_is_none_where_it_could_tell_nothing_new(fields):
    rounds = rounds_of(**fields)
    assert not launched(rounds, [result(job, "wrong") for job in launched(rounds, [])])
