"""The screen: its plan, and runs on a real Slurm with nodes that are slow, down or never free."""

import getpass
import json
import os
import shlex
import shutil
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cluster as test_cluster
from support.commands import COMMAND, run, saved, script, statuses, tidesort, wait_until

from tidesort.analysis.verdicts.hosts import screen
from tidesort.harness.launch import launchers, nodes
from tidesort.harness.plan.backlog import Backlog
from tidesort.harness.preparation import load_site, manifest_for, planner_for, whole_plan
from tidesort.library.errors import InputError
from tidesort.schema.records import Point
from tidesort.schema.results import read_records
from tidesort.schema.runs import read_run
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import load_sweep

POINT = {"backend": "mpi", "items_per_rank": 1}
NAMES = [f"node{number}" for number in range(1, 7)]
SITE = test_cluster.SITE | {"cores_per_node": 1, "max_nodes": 6, "max_jobs": 3}


def test_thousands_of_nodes_run_alone_and_in_sets_within_fifty_jobs():
    site = Site(**SITE | {"max_nodes": 512}, nodelist="n[0000-2049]", exclude="n0007")
    planner = planner_for(load_sweep("screen"), site)
    jobs = whole_plan(planner, manifest_for(planner)).jobs
    assert len(jobs) <= 50
    for job in jobs:
        assert len(set(job.hosts)) == len(job.hosts) == job.placement.nodes <= 512
    sorts = [step for job in jobs for step in job.steps or [job] if not step.trials[0].point.probe]
    assert Counter(len(step.hosts) for step in sorts) == {1: 2049, 4: 513}
    for size in (1, 4):
        covered = {host for step in sorts if len(step.hosts) == size for host in step.hosts}
        assert covered == {f"n{number:04}" for number in range(2050)} - {"n0007"}


@given(st.integers(1, 20), st.integers(1, 6), st.integers(1, 3), st.sets(st.integers(0, 19)))
def test_groups_are_whole_and_cover_the_nodes_that_are_up(count, size, launches, down):
    hosts, point = [str(number) for number in range(count)], Point(**POINT, ranks=size)
    down = dict.fromkeys(map(str, down), "down")
    up = set(hosts) - set(down)
    backlog = Backlog({point: launches}, Site(**SITE), hosts)
    turns = Counter()
    while size <= count and (requests := backlog.pending(down)):
        group = requests[0].hosts
        assert len(set(group) & up) == len(group) == size
        backlog.settle(point, group)
        turns.update(group)
    assert all(turns[host] >= launches for host in up) or len(up) < size
    assert bool(backlog.missing(down)) == (size <= count and len(up) < count)


@pytest.mark.parametrize(
    ("launcher", "options"),
    [("mpirun", ("-host", "a:128")), ("pals", ("--hosts", "a")), ("aprun", ("-L", "a"))],
)
def test_under_pbs_the_nodes_are_the_allocations(tmp_path, monkeypatch, launcher, options):
    site = load_site("pbs").model_copy(update={"launcher": launcher})
    with pytest.raises(InputError, match="inside an allocation"):
        manifest_for(planner_for(load_sweep("screen"), site))
    (tmp_path / "nodes").write_text("a\na\nb\nb\n")
    monkeypatch.setenv("PBS_NODEFILE", str(tmp_path / "nodes"))
    planner = planner_for(load_sweep("screen"), site)
    plan = whole_plan(planner, manifest_for(planner))
    links, job = sorted(plan.jobs, key=lambda job: len(job.steps))
    assert (links.trials[0].point.probe, links.hosts) == ("links", ["a", "b"])
    assert [step.hosts for step in job.steps] == [["a"], ["b"]]
    assert list(plan.set_aside.values()) == ["needs 4 nodes, and this run tests 2"]
    assert tuple(launchers.command(job.steps[0], site, pinned=True)[-2:]) == options


@pytest.fixture(scope="module")
def cluster():
    with test_cluster.Cluster.running(nodes=len(NAMES)) as cluster:
        yield cluster


def short_screen(folder, **fields):
    return saved(folder / "screen.yaml", screen=True, items="20K", repeats=4, **fields)


@pytest.mark.cluster
def test_a_slow_node_is_named_and_absent_ones_are_left_for_resume(tmp_path, cluster):
    # So slow that no other work on this machine can make another node look like it.
    slowing = """[[ " $* " != *" --nodelist=node3 "* ]] ||
        sed -i 's/"repeats"/"inject": "slow:0:500", &/' "${@: -1}"
        exec srun "$@" """
    site = saved(tmp_path / "s.yaml", **SITE, launcher_program=script(tmp_path / "srun", slowing))
    sweep, out = short_screen(tmp_path, nodes=[1, 3], max_wait="6s"), tmp_path / "out"
    cluster.set_state("node5", "drain")
    hog = ["--parsable", "--exclusive", "--nodelist=node6", "--output=/dev/null"]
    hog = cluster.ask("sbatch", *hog, "--wrap=sleep 600").strip()
    done = run(sweep, out, "--site", site, env=cluster.environment, before=cluster.on())
    cluster.ask("scancel", hog)
    cluster.set_state("node5", "resume")
    assert done.returncode == 1
    assert "node5 (Slurm has it as drained)" in done.stderr
    assert "node6 (its job did not start: it was still in the queue after max_wait" in done.stderr
    assert json.loads((out / "sweep.json").read_text())["hosts"] == NAMES
    assert screen(read_run(out)).untested == ["node5", "node6"]
    before = read_records(out)
    assert Counter(record.ranks for record in before) == {1: 4, 3: 2}

    done = run(None, out, "--resume", env=cluster.environment, before=cluster.on())
    assert done.returncode == 0, done.stderr
    assert "2 points verified (launches: 9 verified)" in done.stderr
    added = sorted(record.environment["hosts"] for record in read_records(out)[len(before) :])
    assert added == [["node4", "node5", "node6"], ["node5"], ["node6"]]
    for record in read_records(out):
        assert sorted(record.environment["hosts"]) == sorted(record.environment["hostnames"])
    assert len({record.environment["job_id"] for record in before if record.ranks == 1}) == 1
    found = screen(read_run(out), tolerance=30)
    (alone,) = (each for each in found.outliers if len(each.hosts) == 1)
    assert (alone.hosts, found.untested) == (("node3",), [])
    assert alone.phase in ("local_sort", "finish")  # The fault slows both, and they are alike.
    judged = tidesort("accept", out)
    assert judged.returncode == 1
    assert "node3" in judged.stdout


@pytest.mark.cluster
@pytest.mark.parametrize("fault", ["crash", pytest.param("cut", marks=pytest.mark.long)])
def test_one_bad_node_costs_only_its_own_result(tmp_path, cluster, fault):
    planted = {"crash": "crash", "cut": "hang"}[fault]
    harming = f"""[[ " $* " != *" --nodelist=node3 "* ]] ||
        sed -i 's/"repeats"/"inject": "{planted}", &/' "${{@: -1}}"
        exec srun "$@" """
    site = saved(tmp_path / "s.yaml", **SITE, launcher_program=script(tmp_path / "srun", harming))
    out = tmp_path / "out"
    flags = ["--site", site, "--detach"]
    done = run(
        short_screen(tmp_path, nodes=1), out, *flags, env=cluster.environment, before=cluster.on()
    )
    assert done.returncode == 0, done.stderr
    if fault == "cut":
        wait_until(lambda: statuses(out)["verified"] == 5)
        cluster.set_link("node3", "down")
    wait_until(lambda: "Results are in" in (out / "run.log").read_text(), 240)
    cluster.restore()
    by_host = {record.hosts[0]: record for record in read_records(out)}
    bad = by_host.pop("node3")
    assert (bad.status, bad.failed_nodes) == ("failed", ["node3"] if fault == "cut" else None)
    assert [record.status for record in by_host.values()] == ["verified"] * 5
    assert len(list(out.glob("jobs/*"))) == 1


@pytest.mark.cluster
def test_inside_an_allocation_each_launch_is_held_to_its_node(tmp_path, cluster):
    prolog = script(tmp_path / "prolog", f'echo "$SLURMD_NODENAME" >>{tmp_path}/ran')
    site = saved(tmp_path / "s.yaml", **SITE, launcher_options=f"--task-prolog={prolog}")
    command = [*COMMAND, "run", short_screen(tmp_path, nodes=1), "--site", site, "--no-report"]
    allocate = ["salloc", "--nodes=2", "--nodelist=node2,node4", "--exclusive"]
    command = [*cluster.on(), *allocate, *command, "--out", tmp_path / "out"]
    done = subprocess.run(command, env=cluster.environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    named = [host for r in read_records(tmp_path / "out") for host in r.environment["hosts"]]
    assert sorted(named) == sorted((tmp_path / "ran").read_text().split()) == ["node2", "node4"]


@pytest.mark.cluster
def test_the_reservation_constraint_and_partition_choose_the_nodes(tmp_path, cluster, monkeypatch):
    for name in ("sinfo", "scontrol"):
        script(tmp_path / name, f'exec {shlex.join(cluster.on())} {shutil.which(name)} "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("SLURM_CONF", cluster.environment["SLURM_CONF"])
    cluster.ask("scontrol", "update", "NodeName=node[2-3]", "AvailableFeatures=new,big")
    week = ["ReservationName=week", "StartTime=now+1day", "Duration=10", "Nodes=node[3-4]"]
    cluster.ask("scontrol", "create", "reservation", *week, f"Users={getpass.getuser()}")

    def chosen(**fields):
        return nodes.to_screen(Site(**SITE | fields))

    assert chosen(partition=None, exclude="node1") == NAMES[1:]
    assert chosen(constraint="big&new") == ["node2", "node3"]
    assert chosen(reservation="week") == ["node3", "node4"]
    with pytest.raises(InputError, match="no node to test"):
        chosen(partition="nowhere")
    cluster.ask("scontrol", "create", "PartitionName=new", "Nodes=node[1-2]")
    cluster.ask("scontrol", "create", "PartitionName=old", "Nodes=node[3-4]")
    screening = load_sweep("screen")
    planner = planner_for(screening, Site(**SITE, partitions=["new", "batch"]))
    assert [each.name for each in planner.site.partitions] == ["batch"]
    with pytest.raises(InputError, match="cannot span partitions"):
        planner_for(screening, Site(**SITE, partitions=["new", "old"]))
