"""A run on the test cluster loses its controller, a job or a node, and no result."""

import os
import signal
from collections import Counter
from functools import partial

import pytest
from support.cluster import SITE
from support.commands import HeldRun, status, statuses, wait_until

from tidesort.schema.results import read_records
from tidesort.schema.runs import read_run

pytestmark = pytest.mark.cluster

URGENT = ["--partition=urgent", "--nodes=4", "--exclusive", "--output=/dev/null", "--wrap=true"]


def test_ctrl_c_cancels_our_jobs(tmp_path, cluster):
    held = HeldRun(tmp_path, SITE, cluster)
    held.process.send_signal(signal.SIGINT)
    exit_status, said = held.finish()
    assert exit_status == 1
    assert "--resume" in said
    assert cluster.jobs("PD,R,CG") == []
    held.assert_resumes()


@pytest.mark.parametrize(
    ("number", "host"),
    [(signal.SIGKILL, "login2"), pytest.param(signal.SIGTERM, "login", marks=pytest.mark.long)],
)
def test_the_jobs_of_a_dead_controller_are_adopted(tmp_path, cluster, number, host):
    site = SITE | {"max_jobs": 2, "nodelist": "node1"}  # So the second job waits for the first.
    held = HeldRun(tmp_path, site, cluster, flags=["--detach"])
    assert held.finish()[0] == 0
    wait_until(lambda: len(cluster.jobs()) == 2)
    now = status(held.out, cluster.on(host), env=cluster.environment)
    assert (now["state"], now["done"], now["expected"]) == ("running", 1, 6)
    assert [job["state"] for job in now["jobs"]] == ["running", "queued"]
    assert now["node_hours"] > 0
    second = cluster.tidesort("run", "--resume", "--out", held.out, host=host)
    assert (second.returncode, "on login." in second.stderr) == (2, True)
    os.kill(now["controller"]["pid"], number)
    wait_until(lambda: held.status()["state"] == "interrupted")
    ids = sorted(cluster.jobs())
    assert ids == sorted(job["id"] for job in now["jobs"])
    again = cluster.tidesort(
        "run", "--resume", "--detach", "--no-report", "--out", held.out, host=host
    )
    assert again.returncode == 0, again.stderr
    assert sorted(cluster.jobs()) == ids
    held.release()
    wait_until(
        lambda: status(held.out, cluster.on(host), env=cluster.environment)["state"] == "finished"
    )
    assert statuses(held.out) == {"verified": 6}
    assert {record.environment["job_id"] for record in read_records(held.out)} == set(ids)
    assert "6 verified" in (held.out / "run.log").read_text()


def test_cancel_ends_a_run_from_another_login_node(tmp_path, cluster):
    held = HeldRun(tmp_path, SITE, cluster, flags=["--detach"])
    held.finish()
    done = cluster.tidesort("cancel", held.out, host="login2")
    assert done.returncode == 0, done.stderr
    assert cluster.jobs("PD,R,CG") == []
    now = held.status()
    assert (now["state"], now["controller"]["alive"]) == ("interrupted", False)
    assert {result.reason for result in read_run(held.out).in_state("missing")} == {
        "the run was cancelled"
    }


@pytest.mark.parametrize(
    ("cause", "words"),
    [("PREEMPTED", "pre-empted"), ("CANCELLED", "cancelled"), ("TIMEOUT", "time limit")],
)
@pytest.mark.long
def test_a_job_that_slurm_ends_is_left_for_resume(tmp_path, cluster, cause, words):
    held = HeldRun(tmp_path, SITE, cluster)
    job = held.handle()["id"]
    actions = {
        "PREEMPTED": ["sbatch", *URGENT],
        "CANCELLED": ["scancel", job],
        "TIMEOUT": ["scontrol", "update", f"JobId={job}", "EndTime=now+1"],
    }
    cluster.ask(*actions[cause])
    exit_status, said = held.finish()
    assert f"JobState={cause}" in cluster.ask("scontrol", "show", "job", job)
    assert exit_status == 1
    assert words in said.partition("cut short")[2]
    assert statuses(held.out) == {"verified": 4}
    held.assert_resumes()


@pytest.mark.long
def test_a_preemption_with_a_grace_time_is_no_crash(tmp_path, cluster, request):
    grace = partial(cluster.ask, "scontrol", "update", "PartitionName=batch")
    grace("GraceTime=60")
    request.addfinalizer(lambda: grace("GraceTime=0"))
    held = HeldRun(tmp_path, SITE, cluster)
    cluster.ask("sbatch", *URGENT)
    exit_status, said = held.finish()
    assert (exit_status, "pre-empted" in said) == (1, True), said
    assert statuses(held.out) == {"verified": 4}


@pytest.mark.parametrize(
    ("node", "timeout"),
    [
        ("node2", "5m"),
        pytest.param("node2", "6s", marks=pytest.mark.long),  # Before Slurm has noticed.
        pytest.param("node1", "5m", marks=pytest.mark.long),  # The job's script runs there.
    ],
)
def test_a_node_that_is_cut_off_is_named_and_its_point_runs_elsewhere(
    tmp_path, cluster, node, timeout
):
    held = HeldRun(tmp_path, SITE, cluster, ranks=[4], timeout=timeout)
    cluster.set_link(node, "down")
    held.release()
    exit_status, said = held.finish()
    assert exit_status == 0, said
    assert f"{node} failed during this point" in said
    run = read_run(held.out)
    (lost,) = run.lost_attempts
    assert (lost.status, lost.failed_nodes, lost.items_per_rank) == ("failed", [node], 2)
    assert Counter(record.items_per_rank for record in run.records) == {1: 1, 2: 1, 3000: 1}
    assert all(node not in record.hosts for record in run.records[1:])
    assert len(run.in_state("verified")) == 3
    assert cluster.jobs() == []


@pytest.mark.long
def test_a_job_that_needs_every_node_waits_for_one_that_died(tmp_path, cluster):
    held = HeldRun(tmp_path, SITE, cluster, ranks=[8])
    cluster.set_link("node3", "down")
    held.release()
    wait_until(lambda: cluster.jobs("PD"), 300)
    cluster.set_link("node3", "up")
    exit_status, said = held.finish()
    assert exit_status == 0, said
    assert "waits for node3, which failed" in said
    assert len(read_run(held.out).in_state("verified")) == 3
