"""Jobs whose submission went wrong, in today's job folders and in those of the last release."""

import json
import os

import pytest
from support.commands import script

from tidesort.harness import tracker
from tidesort.harness.collect.job_folders import JobFolders
from tidesort.harness.launch.schedulers import refusal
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
