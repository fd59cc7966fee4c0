"""The test cluster's Slurm refuses, fails and keeps jobs waiting. Wrappers plant the faults."""

import re
from functools import partial

import pytest
from support.cluster import SITE
from support.commands import saved, status, statuses, wait_until

from tidesort.schema.results import read_records

pytestmark = pytest.mark.cluster

NO_CANCEL = {"scancel": "touch $here/cancelled"}
NO_SCANCEL = {"scancel": "echo 'Unable to contact slurm controller' >&2; exit 1"}


@pytest.mark.long
def test_a_refused_job_gives_slurms_reason_and_runs_once_the_site_is_fixed(tmp_path, cluster):
    done = cluster.sweep(tmp_path, site={"partition": "nowhere"})
    assert done.returncode == 1
    assert "sbatch failed" in done.stderr
    assert "invalid partition" in done.stderr.lower()
    site = saved(tmp_path / "test.yaml", **SITE)
    done = cluster.tidesort(
        "run", "--resume", "--no-report", "--out", tmp_path / "out", "--site", site
    )
    assert done.returncode == 0, done.stderr


def test_a_full_queue_and_an_unanswered_submission_cost_no_job(tmp_path, cluster):
    sbatch = """
    if [ ! -e $here/first ]; then
        touch $here/first; real "$@" >/dev/null
        echo 'sbatch: error: Socket timed out on send/recv operation' >&2; exit 1
    elif [ ! -e $here/second ] || [ "$(squeue -h | wc -l)" -ge 2 ]; then
        touch $here/second; yes "sbatch: The tape archive is temporarily closed." | head -30 >&2
        printf 'sbatch: error: %s\\n' QOSMaxSubmitJobPerUserLimit 'Job refused' >&2; exit 1
    fi"""
    done = cluster.sweep(tmp_path, wrappers=NO_CANCEL | {"sbatch": sbatch}, launches=3)
    assert done.returncode == 0, done.stderr
    assert re.search("will be submitted again: sbatch failed: .*QOSMaxSubmit", done.stderr)
    assert statuses(tmp_path / "out") == {"verified": 3}
    assert len(list(tmp_path.glob("out/jobs/*"))) == 3
    assert len(list(tmp_path.glob("out/reframe/*"))) <= 3
    assert not (tmp_path / "cancelled").exists()


def test_a_job_waits_for_drained_nodes_while_squeue_and_sacct_fail(tmp_path, cluster):
    out = tmp_path / "out"
    cluster.set_state("node1", "drain")
    failing = "[ ! -e $here/outage ] || { echo 'Unable to contact slurm controller' >&2; exit 1; }"
    wrappers = NO_CANCEL | {"squeue": failing, "sacct": "exit 1"}
    site = {"nodelist": "node1"}
    now = partial(status, out, cluster.on(), env=cluster.environment)
    assert cluster.sweep(tmp_path, "--detach", site=site, wrappers=wrappers).returncode == 0
    wait_until(lambda: re.search("ReqNodeNotAvail|DRAINED", now()["jobs"][0]["reason"]))
    (tmp_path / "outage").touch()
    wait_until(lambda: "unknown state: squeue failed: Unable" in (out / "run.log").read_text())
    cluster.set_state("node1", "resume")
    wait_until(lambda: now()["state"] == "finished")
    assert statuses(out) == {"verified": 1}
    assert not (tmp_path / "cancelled").exists()


@pytest.mark.long
def test_a_job_is_followed_under_another_name_and_whatever_logname_says(tmp_path, cluster):
    site = saved(tmp_path / "t.yaml", **SITE, scheduler_options=["--job-name=x", "--begin=now+12"])
    sweep = saved(tmp_path / "s.yaml", nodes=1, items=100)
    flags = ["--site", site, "--out", tmp_path / "out", "--no-report"]
    done = cluster.tidesort("run", sweep, *flags, LOGNAME="daemon", USER="daemon")
    assert done.returncode == 0, done.stderr


@pytest.mark.long
def test_resume_adopts_a_job_that_an_earlier_cancel_did_not_reach(tmp_path, cluster):
    out, site = tmp_path / "out", {"scheduler_options": "--hold"}
    assert cluster.sweep(tmp_path, "--detach", site=site, wrappers=NO_SCANCEL).returncode == 0
    (job,) = cluster.jobs()
    path = cluster.path_with(tmp_path, NO_SCANCEL)
    assert cluster.tidesort("cancel", out, PATH=path).returncode == 1
    assert cluster.tidesort("run", "--resume", "--detach", "--out", out).returncode == 0
    cluster.ask("scontrol", "release", job)
    wait_until(lambda: statuses(out) == {"verified": 1} if (out / "records.jsonl").exists() else 0)
    assert [record.environment["job_id"] for record in read_records(out)] == [job]


@pytest.mark.long
def test_a_job_on_another_cluster_is_followed_there(tmp_path, cluster):
    # A real --clusters needs an accounting database. Without the option, no job is seen.
    squeue = """[[ " $* " = *" --clusters=beta "* ]] || exit 0
    echo 'CLUSTER: beta'; set -- $(printf '%s\\n' "$@" | grep -v -- --clusters)"""
    sbatch = """sed -i '/--clusters=beta/d' "$1"
    echo "$(real --begin=now+8 "$@") on cluster beta"; exit"""
    site = {"scheduler_options": "--clusters=beta"}
    done = cluster.sweep(tmp_path, site=site, wrappers={"squeue": squeue, "sbatch": sbatch})
    assert done.returncode == 0, done.stderr
    assert "is queued: BeginTime" in done.stderr


@pytest.mark.long
def test_a_nodelist_passes_over_nodes_that_are_drained_before_or_after_submission(
    tmp_path, cluster
):
    cluster.set_state("node1", "drain")
    drain = "scontrol update NodeName=node2 State=drain Reason=test"
    done = cluster.sweep(tmp_path, site={"nodelist": "node[1-4]"}, wrappers={"sbatch": drain})
    assert done.returncode == 0, done.stderr
    assert "node2 went out of service, so tidesort cancelled it" in done.stderr
    assert [record.hosts for record in read_records(tmp_path / "out")] == [("node3",)]


@pytest.mark.long
def test_each_partition_has_its_own_job_limit(tmp_path, cluster):
    count = 'real "$@"; squeue -h -tPD,R -o%P | sort | uniq -c >>$here/counts; exit'
    partitions = [{"name": "urgent", "max_nodes": 1, "max_jobs": 1}, {"name": "batch"}]
    site = {"partitions": partitions, "scheduler_options": "--begin=now+2", "max_nodes": 2}
    cluster.ask("scontrol", "update", "PartitionName=batch", "PreemptMode=OFF")
    done = cluster.sweep(tmp_path, site=site, wrappers={"sbatch": count}, nodes=[1, 2], launches=2)
    cluster.ask("scontrol", "update", "PartitionName=batch", "PreemptMode=CANCEL")
    assert done.returncode == 0, done.stderr
    counts = {tuple(line.split()) for line in (tmp_path / "counts").read_text().splitlines()}
    assert {("1", "urgent"), ("2", "batch")} <= counts
    assert ("2", "urgent") not in counts
