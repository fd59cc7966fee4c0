"""Sweeps through a real sbatch and srun, and each way in which they get interrupted."""

import errno
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support.commands import COMMAND, HeldRun, run, saved, statuses, wait_until
from support.loopback_slurm import SITE

from tidesort.schema.results import read_records

pytestmark = pytest.mark.slurm


@pytest.fixture
def site(tmp_path):
    return saved(tmp_path / "loopback.yaml", **SITE)


@pytest.fixture
def held(tmp_path, slurm):
    run = HeldRun(tmp_path, "srun", SITE, slurm.environment)
    yield run
    run.release()


def test_mpi_and_shmem_run_on_the_nodes_asked_for(tmp_path, slurm, site):
    out = tmp_path / "my results"
    groups = [{"backends": "mpi", "ranks_per_node": 2}, {"backends": "shmem"}]
    sweep = saved(tmp_path / "s.yaml", groups=groups, ranks=3, items="10K", shapes=["8/8", "40/16"])
    done = run(sweep, out, "--site", site, env=slurm.environment | {"MY_TOKEN": "private"})
    assert done.returncode == 0, done.stderr
    assert statuses(out) == {"verified": 4}
    for record in read_records(out):
        job = slurm.ask("scontrol", "show", "job", record.environment["job_id"])
        assert f"NumNodes={2 if record.backend == 'mpi' else 1} " in job
        assert record.machine == "loopback"
        assert "private" not in record.line()


def test_inside_an_allocation_nothing_is_submitted(tmp_path, slurm, site):
    sweep = saved(tmp_path / "s.yaml", nodes=[1, 2], ranks_per_node=2, items=100, launches=2)
    command = [*COMMAND, "run", sweep, "--site", site, "--out", tmp_path / "out", "--no-report"]
    allocate = ["salloc", "--nodes=1", "--exclusive"]
    done = subprocess.run(
        [*allocate, *command], env=slurm.environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "needs 2 nodes, and the site allows 1" in done.stderr
    first, second = (r for r in read_records(tmp_path / "out") if r.status == "verified")
    assert first.environment["job_id"] == second.environment["job_id"]
    assert first.launch != second.launch


def test_a_refused_job_gives_slurms_reason_and_runs_once_the_site_is_fixed(tmp_path, slurm, site):
    sweep = saved(tmp_path / "s.yaml", ranks=2, items=100)
    wrong = saved(tmp_path / "wrong.yaml", **SITE | {"name": "loopback", "partition": "nowhere"})
    done = run(sweep, tmp_path / "out", "--site", wrong, env=slurm.environment)
    assert done.returncode == 1
    assert "invalid partition" in done.stderr.lower()
    done = run(None, tmp_path / "out", "--resume", "--site", site, env=slurm.environment)
    assert done.returncode == 0, done.stderr


def test_a_crash_is_a_failure_and_not_an_interruption(tmp_path, slurm, site):
    sweep = saved(tmp_path / "s.yaml", ranks=2, items=100)
    done = run(sweep, tmp_path / "out", "--site", site, "--inject", "crash", env=slurm.environment)
    assert done.returncode == 1
    assert statuses(tmp_path / "out") == {"failed": 1}


def test_ctrl_c_cancels_our_jobs(held, slurm):
    held.process.send_signal(signal.SIGINT)
    status, said = held.finish()
    assert status == 1
    assert "--resume" in said
    assert slurm.jobs() == []
    held.assert_resumes()


def test_a_job_that_outlives_a_killed_run_is_taken_over(held, slurm):
    pid = held.process.pid
    (reframe,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    os.kill(int(reframe), signal.SIGSTOP)
    held.process.kill()
    os.kill(int(reframe), signal.SIGKILL)
    held.finish()
    assert slurm.jobs() == [held.handle()["id"]]
    held.assert_resumes()
    assert slurm.jobs() == []


@pytest.mark.parametrize("cause", ["CANCELLED", "TIMEOUT"])
def test_a_job_that_slurm_ends_is_left_for_resume(held, slurm, cause):
    job = held.handle()["id"]
    if cause == "CANCELLED":
        slurm.ask("scancel", job)
    else:
        slurm.ask("scontrol", "update", f"JobId={job}", "EndTime=now+1")
    wait_until(lambda: f"JobState={cause}" in slurm.ask("scontrol", "show", "job", job), 90)
    held.release()
    status, said = held.finish()
    assert status == 1
    assert "cut short" in said
    assert statuses(held.out) == {"verified": 4}
    held.assert_resumes()


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]).returncode:
        pytest.skip("a disk that can fill up needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_loses_nothing(tmp_path, slurm, small_disk):
    held = HeldRun(tmp_path, "srun", SITE, slurm.environment, small_disk / "out", points=12)
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (small_disk / "filler").write_bytes(bytes(5 * 2**20))
    held.release()
    status, said = held.finish()
    assert status == 1
    assert "No space left" in said
    (small_disk / "filler").unlink()
    held.assert_resumes()
