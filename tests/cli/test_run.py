"""`tidesort run` on this machine, through real ReFrame and MPI."""

import os
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.commands import HeldRun, run, saved, script, statuses, tidesort, wait_until

from tidesort.schema.results import read_records
from tidesort.schema.runs import read_run

ODD_NAME = '=<b>"$(touch pwned)'


def test_odd_names_and_paths_stay_text(tmp_path):
    out = tmp_path / "my $(touch pwned) 'results' $HOME my%20runs %(x)s 50%"
    site = saved(tmp_path / "site.yaml", name=ODD_NAME, environment={"UCX_NOTE": ODD_NAME})
    sweep = saved(tmp_path / "s.yaml", ranks=1, items=[0, 100], launches=2)
    done = tidesort("run", sweep, "--site", site, "--out", out, "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    records = read_records(out)
    assert done.stdout.splitlines() == [record.line() for record in records]
    assert [record.point for record in records] == read_run(out).expected * 2
    assert len({record.launch for record in records}) == 2
    assert records[0].machine == records[0].environment["settings"]["UCX_NOTE"] == ODD_NAME
    assert (out / "timings.csv").exists()
    assert "2 points verified (launches: 4 verified)" in done.stderr
    assert not list(tmp_path.rglob("pwned"))
    assert {path for path in tmp_path.iterdir() if path.is_dir()} == {out}
    again = run(sweep, out)
    assert (again.returncode, read_records(out)) == (2, records)


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_the_sweep_goes_on_after_a_point_stops_its_job(tmp_path, fault):
    out = tmp_path / "out"
    done = run(saved(tmp_path / "s.yaml", ranks=2, items=[10, 20]), out, "--inject", fault)
    assert done.returncode == 1
    first, second = read_records(out)
    assert first.launch != second.launch
    for record in (first, second):
        assert record.status == "failed"
        assert record.label() in done.stderr
        assert ("time-out" in record.reason) == (fault == "hang")
        assert (out / record.log).exists()
    assert ElementTree.parse(out / "junit.xml").find("testsuite").get("errors") == "2"


@pytest.mark.long
def test_a_fault_goes_to_the_points_that_it_can_change(tmp_path):
    lists = {"shapes": ["8/8", "24/8"], "inputs": ["uniform", "equal"]}
    sweep = saved(tmp_path / "s.yaml", ranks=2, items=100, **lists)
    assert run(sweep, tmp_path / "out", "--inject", "unstable").returncode == 1
    assert statuses(tmp_path / "out") == {"verified": 3, "wrong": 2}  # With the checked rerun.
    assert len(ElementTree.parse(tmp_path / "out/junit.xml").findall(".//failure")) == 1


def test_a_wrong_result_stops_a_sweep_that_asks_for_that_but_runs_once_more_checked(tmp_path):
    sweep = saved(tmp_path / "s.yaml", ranks=[2, 1], items=100, stop_at_wrong=True)
    done = run(sweep, tmp_path / "out", "--inject", "swap")
    assert done.returncode == 1
    first, again = read_records(tmp_path / "out")
    assert (first.ranks, again.checked) == (1, True)
    assert (again.repeated_point, again.rerun_of) == (first.point, first.launch)
    assert "1 wrong, 1 missing" in done.stderr
    assert "stopped at a wrong result" in done.stderr
    assert "stopped at a wrong result" in tidesort("accept", tmp_path / "out").stdout


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("local --inject payload", 2, "can change no point"),
        ("bluetides --backend shmem", 2, "matches no point"),
        ("paper --site lumi", 2, "--budget"),
        ("paper", 1, "every point was skipped"),
    ],
)
def test_a_run_that_cannot_check_anything_launches_nothing(tmp_path, flags, status, message):
    small = saved(tmp_path / "small.yaml", cores_per_node=2)
    done = tidesort("run", "--site", small, *flags.split(), cwd=tmp_path)
    assert done.returncode == status
    assert message in done.stderr
    assert not list(tmp_path.rglob("jobs"))


def test_a_failed_build_names_its_cause(tmp_path):
    site = saved(tmp_path / "site.yaml", compiler="no-such-compiler")
    cache = os.environ | {"TIDESORT_CACHE": str(tmp_path)}
    done = run("local", tmp_path / "out", "--site", site, env=cache)
    assert done.returncode == 1
    assert "The compiler was not found" in done.stderr
    detached = run("local", tmp_path / "other", "--site", site, "--detach", env=cache)
    assert (detached.returncode, "The compiler was not found" in detached.stderr) == (1, True)


def test_the_budget_counts_what_was_really_used(tmp_path):
    # The budget of 9 s covers four launches by their estimates, and one by their real time.
    slow = script(tmp_path / "launcher", 'sleep 7 && mpirun "$@"')
    site = saved(tmp_path / "site.yaml", launcher="openmpi", launcher_program=slow)
    sweep = saved(tmp_path / "s.yaml", ranks=1, items=1, launches=4, budget=9 / 3600)
    run(sweep, tmp_path / "out", "--site", site)
    assert len(list(tmp_path.glob("out/jobs/*"))) == 1


def test_a_killed_run_holds_its_folder_until_then_and_resumes(tmp_path):
    held = HeldRun(tmp_path, {"launcher": "openmpi"})
    second = run(None, held.out, "--resume")
    assert second.returncode == 2
    assert "another run" in second.stderr
    held.process.kill()
    held.finish()
    wait_until(lambda: not Path(f"/proc/{held.handle()['id']}/cwd").exists())
    with (held.out / "records.jsonl").open("a") as records:
        records.write('{"backend": "mpi", "ran')
    held.assert_resumes()


def test_a_users_own_reframe_configuration_is_used(tmp_path):
    partition = {"name": "cpu", "scheduler": "local", "launcher": "mpiexec", "environs": ["gnu"]}
    configuration = {
        "systems": [
            {
                "name": "mine",
                "hostnames": [".*"],
                "partitions": [partition | {"processor": {"num_cpus": 2}}],
            }
        ],
        "environments": [{"name": "gnu", "cxx": "", "env_vars": [["UCX_NOTE", "mine"]]}],
    }
    (tmp_path / "mine.py").write_text(f"site_configuration = {configuration!r}")
    own = {"config": "mine.py", "system": "mine:cpu", "environment": "gnu"}
    site = saved(tmp_path / "site.yaml", reframe=own)
    done = run(saved(tmp_path / "s.yaml", ranks=1, items=10), tmp_path / "out", "--site", site)
    assert done.returncode == 0, done.stderr
    (record,) = read_records(tmp_path / "out")
    assert record.environment["launcher"] == "mpiexec -n 1"
    assert record.environment["settings"]["UCX_NOTE"] == "mine"


def test_text_from_a_site_file_survives_a_locale_that_cannot_spell_it(tmp_path):
    name = "Universit\u00e4t \u6771\u4eac"
    site = saved(tmp_path / "site.yaml", name=name, environment={"UCX_NOTE": name})
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    sweep, out = saved(tmp_path / "s.yaml", ranks=1, items=10), tmp_path / name
    done = run(sweep, out, "--site", site, env=ascii_only)
    assert done.returncode == 0, done.stderr
    (record,) = read_records(out)
    assert record.machine == record.environment["settings"]["UCX_NOTE"] == name


def test_a_path_that_is_not_utf_8_is_refused(tmp_path):
    done = run("local", tmp_path / os.fsdecode(b"caf\xe9"))
    assert (done.returncode, "is not UTF-8" in done.stderr) == (2, True)


def test_a_detached_run_outlives_its_controller_and_can_be_cancelled(tmp_path):
    held = HeldRun(tmp_path, {"launcher": "openmpi"}, flags=["--detach"])
    assert held.finish()[0] == 0
    now = held.status()
    assert (now["state"], now["done"], now["expected"]) == ("running", 1, 6)
    os.kill(now["controller"]["pid"], signal.SIGKILL)
    wait_until(lambda: held.status()["state"] == "interrupted")
    assert held.status()["jobs"][0]["state"] == "running"
    assert "No controller is alive" in tidesort("status", held.out).stdout
    assert tidesort("cancel", held.out).returncode == 0
    assert "tidesort cancelled it" in held.status()["jobs"][0]["reason"]
    assert not Path(f"/proc/{held.handle()['id']}/cwd").exists()
    held.assert_resumes()
    now = held.status()
    assert (now["state"], now["done"], now["expected"]) == ("finished", 6, 6)


@pytest.mark.parametrize("command", ["status", "cancel"])
def test_a_folder_with_no_run_is_refused(tmp_path, command):
    done = tidesort(command, tmp_path)
    assert (done.returncode, "holds no run" in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.long
def test_a_launch_that_died_before_its_first_point_is_run_by_resume(tmp_path):
    launcher = script(tmp_path / "launcher", "echo 'error: no licence' >&2; exit 9")
    site = saved(tmp_path / "site.yaml", launcher="openmpi", launcher_program=launcher)
    sweep, out = saved(tmp_path / "s.yaml", ranks=2, items=[1, 2], repeats=100), tmp_path / "out"
    done = run(sweep, out, "--site", site)
    assert (done.returncode, statuses(out)) == (1, {})
    assert "status 9 before the first point: error: no licence" in done.stderr
    # A tag inside a long line would garble a record that passed through the launcher.
    script(tmp_path / "launcher", 'exec mpirun --tag-output "$@"')
    done = run(None, out, "--resume")
    assert (done.returncode, statuses(out)) == (0, {"verified": 2})
    assert not any("tidesort-record" in file.read_text() for file in out.glob("jobs/*/job.out"))
