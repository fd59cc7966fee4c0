"""Soaks and checks on this machine, through real ReFrame and MPI."""

import json
import time

import pytest
from support.commands import run, saved, script, status, tidesort

from tidesort.harness.losses import MOST_ATTEMPTS
from tidesort.schema.results import read_records


def test_a_soak_goes_on_after_a_crash_and_can_be_made_longer(tmp_path):
    out, marker = tmp_path / "out", tmp_path / "crashed"
    once = script(tmp_path / "launcher", f'mkdir {marker} && exit 139\nexec mpirun "$@"')
    site = saved(tmp_path / "site.yaml", launcher="openmpi", launcher_program=once)
    assert run("soak", out, "--duration", "1s", "--site", site).returncode == 1
    run(None, out, "--resume", "--duration", "2s")
    lost, *intervals = (record.soaked for record in read_records(out))
    assert (lost.failure.kind, lost.seconds) == ("crash", 0)
    assert sum(interval.seconds for interval in intervals) >= 1.99
    assert all(interval.bytes_verified for interval in intervals)
    assert len({interval.index for interval in (lost, *intervals)}) == 1 + len(intervals)
    found = status(out)
    assert (found["state"], found["duration_s"], found["not_verified"]) == ("finished", 2, 1)


@pytest.mark.long
def test_a_soak_that_always_crashes_ends(tmp_path):
    done = run("soak", tmp_path / "out", "--duration", "8h", "--inject", "crash")
    assert done.returncode == 1
    kinds = [record.soaked.failure.kind for record in read_records(tmp_path / "out")]
    assert kinds == ["crash"] * MOST_ATTEMPTS
    assert "--resume" in done.stderr


def check(folder, *flags):
    return tidesort("check", "--duration", "1s", *flags, cwd=folder)


def test_a_check_leaves_only_the_files_that_it_is_asked_for(tmp_path):
    done = check(tmp_path, "--bad-hosts", "bad", "--nodes-file", "nodes.json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"bad", "nodes.json"}
    assert not (tmp_path / "bad").read_text()


def test_a_check_names_a_node_whose_memory_is_bad(tmp_path):
    done = check(tmp_path, "--inject", "flip:0:memory:1", "--bad-hosts", "bad", "--out", "out")
    assert done.returncode == 1, done.stderr
    (host,) = json.loads((tmp_path / "out/sweep.json").read_text())["hosts"]
    assert (tmp_path / "bad").read_text() == f"{host}\n"


@pytest.mark.long
def test_a_check_ends_in_time_when_its_launcher_hangs(tmp_path):
    deaf = script(tmp_path / "launcher", "trap '' TERM; sleep 600")
    site = saved(tmp_path / "site.yaml", launcher="openmpi", launcher_program=deaf)
    assert tidesort("build", "--site", site).returncode == 0
    started = time.monotonic()
    done = check(tmp_path, "--site", site, "--out", "out")
    assert (done.returncode, time.monotonic() - started < 1 + 15) == (1, True)
    assert read_records(tmp_path / "out")[0].soaked.failure.kind == "hang"


@pytest.mark.parametrize(
    ("flags", "message"), [("--site lumi", "inside an allocation"), ("--duration 2h", "run soak")]
)
def test_a_wrong_call_of_check_is_refused(tmp_path, flags, message):
    done = check(tmp_path, *flags.split())
    assert (done.returncode, message in done.stderr) == (2, True)
