"""PBS, against what a real OpenPBS printed, and through the stand-in that prints the same."""

import json
import os
import re
import shlex
import shutil
import sys

import pytest
from support import openpbs, pbs_stand_in
from support.commands import run, saved, script, statuses, tidesort

from tidesort.harness.launch import schedulers
from tidesort.harness.launch.schedulers import pbs
from tidesort.harness.launch.schedulers.interface import Handle
from tidesort.harness.plan import memory
from tidesort.harness.plan.planner import Planner
from tidesort.schema.results import read_records
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep

JOB = Handle(scheduler="pbs", id="61.head", name="ours")
SITE = {"scheduler": "pbs", "cores_per_node": 2, "memory_per_node": "4GiB", "max_nodes": 2}


@pytest.fixture
def commands(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return folder


def says(message, status):
    return f"echo {shlex.quote(message.format(id=JOB.id))} >&2; exit {status}"


@pytest.mark.parametrize(
    ("case", "state", "cause", "reason"),
    [
        ("held", "queued", "gone", "held"),
        ("can never run", "queued", "gone", "resource: ncpus (R: 128 A: 8 T: 8)"),
        ("running", "running", "gone", ""),
        ("deleted while running", "ended", "stopped", "it was deleted"),
        ("deleted while queued", "ended", "stopped", "it was deleted"),
        ("out of time", "ended", "stopped", "time limit"),
        ("node died", "ended", "node failure", "node failed"),
    ],
)
def test_each_recorded_job(commands, case, state, cause, reason):
    listing = openpbs.HEAD.format(id=JOB.id, name=JOB.name) + openpbs.JOBS[case]
    finished = f"[ $1 = -x ] || {{ {says(*openpbs.FINISHED)}; }}" if state == "ended" else ""
    script(commands / "qstat", f"{finished}\necho {shlex.quote(listing)}")
    (found,) = schedulers.states([JOB])
    assert (found.state, found.cause, reason in found.reason) == (state, cause, True)
    assert found.never_runs == (case == "can never run")


def test_without_history_a_job_is_gone_and_without_a_server_unknown(commands):
    without = f"[ $1 != -x ] || {{ {says(*openpbs.NO_HISTORY)}; }}; {says(*openpbs.UNKNOWN)}"
    script(commands / "qstat", without)
    assert [(each.state, each.cause) for each in schedulers.states([JOB])] == [("ended", "gone")]
    script(commands / "qstat", says(openpbs.SERVER_AWAY.format(command="qstat"), 255))
    assert [each.state for each in schedulers.states([JOB])] == ["unknown"]


@pytest.mark.parametrize("others", ["", "59.head"])
def test_each_recorded_refusal(commands, others):
    script(commands / "qselect", f"echo {others}")
    away = openpbs.SERVER_AWAY.format(command="qsub")
    for said in (away, *openpbs.FULL, *openpbs.OVER_A_RESOURCE_LIMIT, *openpbs.REFUSED):
        cause = "stopped" if said in openpbs.REFUSED else "withdrawn"
        assert schedulers.refusal("pbs", said) == cause, said
        alone = said in openpbs.OVER_A_RESOURCE_LIMIT and not others
        assert pbs.is_too_large(JOB.model_copy(update={"error": said})) == alone, said


@pytest.mark.parametrize(
    ("notice", "reason"),
    [
        ("walltime 9 exceeded limit 3", "it reached its time limit (walltime 9 exceeded limit 3)"),
        ("mem 9kb exceeded limit 3kb", "PBS killed it (mem 9kb exceeded limit 3kb)"),
    ],
)
def test_the_notice_of_a_kill_is_found_in_either_file(tmp_path, notice, reason):
    job, line = JOB.model_copy(update={"submitted_from": str(tmp_path)}), "=>> PBS: job killed: "
    assert pbs.killed(job, "Terminated\n") is None
    assert pbs.killed(job, f"{line}{notice}\nTerminated\n").reason == reason
    (tmp_path / "rfm_job.err").write_text(f"{line}{notice}\n")
    assert pbs.killed(job, "").reason == reason


@pytest.mark.parametrize("items", [1, "10M", "40%"])
def test_a_job_asks_for_its_memory_unless_the_site_does(items):
    planner = Planner(Sweep(nodes=2, items=items), site := Site(**SITE))
    job = planner.single(planner.trial(point := planner.points()[0]))
    (asked,) = re.findall(r"mem=(\d+)mb", " ".join(pbs.options(job, site)))
    assert memory.node_bytes(point, job.placement) < int(asked) * 2**20 < site.memory_per_node
    own = pbs.options(job, Site(**SITE, constraint="model=rome:mem=3gb"))
    assert " ".join(own).count("mem=") == 1


@pytest.fixture
def cluster(tmp_path, commands, monkeypatch):
    """Starts the stand-in with these settings, and gives a site file for it."""
    (state := tmp_path / "state").mkdir()
    monkeypatch.setenv("PBS_STATE", str(state))
    for name in pbs_stand_in.COMMANDS:
        script(commands / name, f'exec {sys.executable} {pbs_stand_in.__file__} {name} "$@"')

    def start(site=(), **server):
        (state / "server.cfg").write_text(json.dumps({"history": False} | server))
        return saved(tmp_path / "site.yaml", **SITE, binding="none", **dict(site))

    return start


def test_jobs_that_cannot_start_fail_with_their_causes(tmp_path, cluster):
    site = cluster(ncpus=1, max_queued_ncpus=3)
    sweep = saved(tmp_path / "s.yaml", nodes=[1, 2], items=10)
    done = run(sweep, tmp_path / "out", "--site", site)
    assert done.returncode == 1
    missing = json.loads((tmp_path / "out/sweep.json").read_text())["missing"]
    small, large = (each["reason"] for each in missing)
    assert "Can Never Run: Insufficient amount of resource: ncpus" in small
    assert "too large" in large
    assert openpbs.OVER_A_RESOURCE_LIMIT[1] in large
    assert not pbs_stand_in.in_the_queue(tmp_path / "state")


@pytest.mark.long
def test_jobs_that_fit_a_limit_one_at_a_time_all_run(tmp_path, cluster):
    sweep = saved(tmp_path / "s.yaml", ranks=1, items=10, launches=3)
    done = run(sweep, tmp_path / "out", "--site", cluster(max_queued_ncpus=1))
    assert done.returncode == 0, done.stderr
    assert statuses(tmp_path / "out") == {"verified": 3}


@pytest.mark.long
def test_the_time_limit_is_named_without_a_history(tmp_path, cluster):
    site = cluster({"launcher": "openmpi", "setup": '[ -z "$PBS_JOBID" ] || sleep 60'}, walltime=3)
    done = run(saved(tmp_path / "s.yaml", ranks=1, items=10), tmp_path / "out", "--site", site)
    assert "cut short: it reached its time limit (walltime 9 exceeded" in done.stderr


def test_an_open_mpi_without_tm_gets_the_jobs_nodes(tmp_path, cluster):
    """Two loopback addresses are the nodes, and a script that stays on this computer is ssh."""
    ssh = script(
        tmp_path / "agent",
        f'export TMPDIR={tmp_path}/$1; mkdir -p "$TMPDIR"; shift; exec bash -c "$*"',
    )
    settings = {"plm_rsh_agent": ssh, "pml": "ob1", "btl": "self,tcp"}
    settings |= {"oob_tcp_if_include": "lo", "btl_tcp_if_include": "lo"}
    variables = {f"OMPI_MCA_{name}": value for name, value in settings.items()}
    site = cluster(nodes=["127.0.0.2", "127.0.0.3"], variables=variables)
    done = run(saved(tmp_path / "s.yaml", nodes=2, items=10), tmp_path / "out", "--site", site)
    assert done.returncode == 0, done.stderr
    (record,) = read_records(tmp_path / "out")
    assert record.ranks == 4
    assert {node.name for node in tmp_path.glob("127.*")} == {"127.0.0.2", "127.0.0.3"}
    assert "hostfile" not in str(record.environment["settings"])


@pytest.mark.long
def test_doctor_says_that_jobs_do_not_inherit_the_path(tmp_path, cluster, commands):
    script(commands / "own-mpirun", f'exec {shutil.which("mpirun")} "$@"')
    site = cluster({"launcher_program": "own-mpirun"}, variables={"PATH": "/usr/bin:/bin"})
    done = tidesort("doctor", "--site", site, cwd=tmp_path)
    assert done.returncode == 1
    assert "PBS jobs do not inherit" in " ".join(done.stdout.split())
