"""How jobs end, and those whose submission went wrong, also in the job folders of a release."""

import json
import os
from dataclasses import asdict

import pytest
from support.commands import script

from tidesort.harness import tracker
from tidesort.harness.collect.job_folders import JobFolders
from tidesort.harness.launch.schedulers import refusal
from tidesort.harness.launch.schedulers.interface import JobState
from tidesort.harness.preparation import load_site, planner_for
from tidesort.schema.sweeps import Sweep


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Of a job that `squeue` lists once `arrived` exists."""
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(tracker, "LATE_ARRIVAL_S", -1)
    script(tmp_path / "squeue", f"[ ! -e {tmp_path}/arrived ] || echo '7|PENDING|ours|None'")
    script(tmp_path / "scancel", f'echo "$@" >>{tmp_path}/cancelled')
    planner = planner_for(Sweep(ranks=[1], items=[1]), load_site("local"))
    (job,) = planner.plan(planner.backlog(planner.points()).pending()).jobs
    return JobFolders(tmp_path).add(job).folder


def submitted(folder, **fields):
    (folder / "job.id").write_text(json.dumps({"scheduler": "slurm", "name": "ours"} | fields))


def cancelled_on_arrival(results):
    (results / "arrived").touch()
    later = tracker.Tracker(load_site("slurm"), results)
    later.cancel_strays()
    later.cancel_strays()
    return (results / "cancelled").exists() and (results / "cancelled").read_text()


@pytest.mark.parametrize(
    ("said", "cause", "stray"),
    [
        ("Socket timed out on send/recv operation", "withdrawn", True),
        ("QOSMaxSubmitJobPerUserLimit; it may yet reach the queue", "withdrawn", False),
        ("invalid partition specified", "stopped", False),
    ],
)
def test_only_an_unanswered_submission_is_a_stray(tmp_path, folder, said, cause, stray):
    submitted(folder, error=said, refusal=refusal("slurm", said))
    first = tracker.Tracker(load_site("slurm"), tmp_path)
    first.look()
    (job,) = first.close_ended()
    assert (job.output.ending.cause, job.output.ending.stray) == (cause, stray)
    assert cancelled_on_arrival(tmp_path) == ("--name=ours 7\n" if stray else False)


def test_a_stray_that_a_release_gave_up_is_still_cancelled(tmp_path, folder):
    submitted(folder, error="sbatch printed no job id")
    sizes = [{"job.out": 0, "driver.out": 0}]
    ending = {"cause": "withdrawn", "reason": "in any words", "time": 1, "sizes": sizes}
    (folder / "job.end").write_text(json.dumps(ending))
    assert cancelled_on_arrival(tmp_path) == "--name=ours 7\n"


def test_a_job_that_a_release_left_in_doubt_is_adopted(tmp_path, folder):
    submitted(folder, error="sbatch printed no job id")
    (tmp_path / "arrived").touch()
    (later := tracker.Tracker(load_site("slurm"), tmp_path)).look()
    assert [(job.id, job.state.state) for job in later.open] == [("7", "queued")]


def ending_of(results, folder, monkeypatch, state, down=(), cancelled=None):
    """What the tracker makes of a failed job that the scheduler has in this state."""
    submitted(folder, id="7", cancelled=cancelled and asdict(cancelled))
    (folder / "job.out").write_text("tidesort-begin 1.0\ntidesort-exit 1\ntidesort-end 2.0\n")
    monkeypatch.setattr(tracker.schedulers, "states", lambda handles: [state])
    monkeypatch.setattr(tracker.nodes, "failed_among", lambda *_: list(down))
    (following := tracker.Tracker(load_site("slurm"), results)).look()
    closed = following.close_ended() + following.close_ended()  # The first call starts any wait.
    return [(job.output.ending.cause, job.output.ending.failed_nodes) for job in closed]


STALLED = JobState("ended", "it stalled", "stalled")


@pytest.mark.parametrize(
    ("state", "down", "cancelled", "expected"),
    [
        (JobState("ended", cause="exit"), [], None, [("exit", [])]),
        (JobState("ended", cause="exit"), ["n2"], None, [("node failure", ["n2"])]),
        (JobState("ended", cause="stopped"), ["n2"], None, [("stopped", [])]),
        (JobState("ended", cause="stopped"), [], STALLED, [("stalled", [])]),
        (JobState("ended", cause="node failure"), [], STALLED, [("node failure", [])]),
        # The scheduler may yet name a node, so a failed job stays open while it frees them.
        (JobState("running", releasing=True), [], None, []),
    ],
)
def test_an_ending_has_the_first_cause(
    tmp_path, folder, monkeypatch, state, down, cancelled, expected
):
    assert ending_of(tmp_path, folder, monkeypatch, state, down, cancelled) == expected
