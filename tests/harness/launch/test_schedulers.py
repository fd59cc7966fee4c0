"""The one account of a job's state, from what the schedulers' manuals say that they answer."""

import os
import subprocess
import sys

import pytest
from support import pbs_stand_in as pbs
from support.commands import COMMAND, saved, script, statuses, wait_until

from tidesort.harness.launch import nodes, schedulers
from tidesort.harness.launch.schedulers import interface, slurm
from tidesort.harness.launch.schedulers.interface import Handle
from tidesort.harness.preparation import load_site


@pytest.fixture
def answers(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def install(**commands):
        for name, text in ({"sacct": "exit 1"} | commands).items():
            script(tmp_path / name, text)

    return install


def state_of(scheduler, id_="7"):
    (found,) = schedulers.states([Handle(scheduler=scheduler, id=id_, name="ours")])
    return found


@pytest.mark.parametrize(
    ("names", "state", "cause"),
    [
        (
            "PENDING CONFIGURING SUSPENDED STOPPED REQUEUED REQUEUE_HOLD RESV_DEL_HOLD",
            "queued",
            "gone",
        ),
        ("RUNNING COMPLETING RESIZING SIGNALING STAGE_OUT REVOKED", "running", "gone"),
        ("COMPLETED FAILED OUT_OF_MEMORY", "ended", "exit"),
        ("CANCELLED PREEMPTED TIMEOUT DEADLINE", "ended", "stopped"),
        ("NODE_FAIL BOOT_FAIL", "ended", "node failure"),
        ("A_NEW_STATE", "unknown", "gone"),
    ],
)
def test_each_state_of_slurms_manual(answers, names, state, cause):
    for name in names.split():
        answers(squeue=f"echo '7|{name}|ours|None'")
        assert (state_of("slurm").state, state_of("slurm").cause) == (state, cause), name


@pytest.mark.parametrize(
    ("squeue", "sacct", "state", "reason"),
    [
        (
            "echo 'no controller' >&2; exit 1",
            "echo '7|COMPLETED'",
            "unknown",
            "squeue failed: no c",
        ),
        ("exec sleep 5", "", "unknown", "squeue gave no answer"),
        ("echo 'Invalid job id specified' >&2; exit 1", "exit 1", "ended", "left the queue"),
        ("", "echo '7|CANCELLED by 0'", "ended", "cancelled"),
        ("", "echo '7|RUNNING'", "ended", "left the queue"),
        ("echo '7|RUNNING|another job|None'", "exit 1", "ended", "left the queue"),
        ('[ -n "$SQUEUE_USERS" ] || echo "7|PENDING|ours|a|b"', "", "queued", "a|b"),
    ],
)
def test_no_answer_is_never_an_end(answers, monkeypatch, squeue, sacct, state, reason):
    monkeypatch.setattr(interface, "ANSWER_S", 2)
    monkeypatch.setenv("SQUEUE_USERS", "someone")
    answers(squeue=squeue, sacct=sacct)
    found = state_of("slurm")
    assert (found.state, reason in found.reason) == (state, True)


@pytest.mark.parametrize(
    ("scheduler", "answer", "state", "cause"),
    [
        ("pbs", "job_state = H", "queued", "gone"),
        ("pbs", "job_state = E", "running", "gone"),
        ("pbs", "job_state = F", "ended", "stopped"),
        ("pbs", "job_state = F\nExit_status = 3", "ended", "exit"),
        ("pbs", "job_state = F\nExit_status = 271", "ended", "stopped"),
        ("pbs", "job_state = F\nExit_status = -14", "ended", "node failure"),
        ("torque", "job_state = C\nexit_status = -14", "ended", "stopped"),
        ("pbs", "job_state = R\nJob_Name = another", "ended", "gone"),
    ],
)
def test_each_state_of_pbss_manual(answers, scheduler, answer, state, cause):
    answers(qstat=f"echo 'Job Id: 7.server.example\n{answer}'")
    found = state_of(scheduler, "7.server")
    assert (found.state, found.cause) == (state, cause)


@pytest.mark.parametrize(("folder", "state"), [("/its/own", "queued"), ("/another", "ended")])
def test_a_renamed_job_is_told_by_its_folder(answers, folder, state):
    answers(
        squeue=f"[[ $* = *%Z* ]] && echo '7|{folder}' || echo '7|PENDING|theirs|None'",
        qstat="echo 'Job Id: 7\nJob_Name = theirs\njob_state = Q\n"
        f"Variable_List = A=1,PBS_O_WORK\n\tDIR={folder}'",
    )
    for name in ("slurm", "pbs"):
        handle = Handle(scheduler=name, id="7", name="ours", submitted_from="/its/own")
        assert [found.state for found in schedulers.states([handle])] == [state]


@pytest.mark.parametrize(
    ("origin", "sibling", "sacct", "state", "reason"),
    [
        ("REVOKED", "RUNNING", "", "running", ""),
        ("REVOKED", "TIMEOUT", "", "ended", "it reached its time limit"),
        ("REVOKED", "", "", "running", "on another cluster of the federation"),
        ("", "", "7|FAILED 7|REVOKED", "ended", "it failed"),
    ],
)
def test_a_revoked_job_is_followed_on_its_sibling(answers, origin, sibling, sacct, state, reason):
    row = 'for state in {}; do echo "7|$state|ours|None"; done'.format
    squeue = f"[[ $* != *--federation* ]] || {row(sibling)}\n{row(origin)}"
    answers(squeue=squeue, sacct=f"tr ' ' '\\n' <<<'{sacct}'")
    assert (state_of("slurm").state, state_of("slurm").reason) == (state, reason)


def test_qstat_that_cannot_connect_ends_no_job(answers):
    answers(qstat="echo 'qstat: cannot connect to server (errno=7)' >&2; exit 1")
    assert state_of("pbs").state == "unknown"
    answers(qstat="echo 'qstat: Unknown Job Id Error 7.server' >&2; exit 153")
    assert state_of("torque").state == "ended"


@pytest.mark.parametrize("option", ["--clusters=a,b", "--clusters a,b", "-M a,b", "-Ma,b"])
def test_each_spelling_of_clusters(option):
    assert slurm.clusters_in(["--mail-type=END", option, "--mem=1G"]) == "a,b"


def test_each_node_state_of_sinfos_manual(answers):
    kinds = {
        "down": "down drained draining fail failing future inval idle* allocated* drained$",
        "reserved": "maint reserved idle$ mixed$",
        "back_soon": "reboot_issued reboot_requested perfctrs unknown idle@ mixed^",
        "busy": "allocated allocated+ mixed completing planned",
    }
    free = "idle idle~ idle# idle% idle! idle- powered_down powering_up power_down"
    every = " ".join([*kinds.values(), free]).split()
    answers(sinfo="\n".join(f"echo '{state}|cpu*|{state}|'" for state in every))
    found = nodes.unavailable(site := load_site("slurm"))
    assert {kind: " ".join(names) for kind, names in found._asdict().items()} == kinds
    assert nodes.unavailable(site.model_copy(update={"reservation": "week"})).reserved == {}
    assert nodes.failed_among(every, site) == ["down", "idle*", "allocated*"]


def test_a_sweep_under_a_pbs_that_refuses_and_deletes_jobs(tmp_path, answers):
    answers(**{name: f'exec {sys.executable} {pbs.__file__} {name} "$@"' for name in pbs.COMMANDS})
    state, out = tmp_path / "state", tmp_path / "my $(out)"
    state.mkdir()
    (hold := state / "1.server.hold").touch()
    hardware = {"cores_per_node": 2, "memory_per_node": "4GiB", "max_nodes": 1, "binding": "none"}
    site = saved(tmp_path / "site.yaml", scheduler="pbs", **hardware)
    sweep = saved(tmp_path / "s.yaml", ranks=1, items=10, launches=3)
    environment = os.environ | {"PBS_STATE": str(state), "PBS_UNANSWERED": "2.server"}
    command = [*COMMAND, "run", sweep, "--site", site, "--out", out, "--no-report"]
    process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: (pbs.read(state, "3.server") or {}).get("job_state") == "F", 600)
    # qstat has failed with 35 for the others' ends, and this job is still there.
    assert (hold.exists(), pbs.read(state, "1.server")["job_state"]) == (True, "Q")
    pbs.qdel(state, "1.server")
    said = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "its job did not start: it was deleted" in said
    assert statuses(out) == {"verified": 2}
    assert len(pbs.jobs(state)) == 3
