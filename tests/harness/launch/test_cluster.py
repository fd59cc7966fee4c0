"""Every backend and every probe, across the separate hosts of the test cluster."""

import subprocess

import pytest
from support.cluster import SITE
from support.commands import saved, statuses

from tidesort.schema.catalogue import BACKENDS, PROBES
from tidesort.schema.results import read_records

pytestmark = pytest.mark.cluster


def test_every_backend_verifies_across_the_hosts(tmp_path, cluster):
    site, out = saved(tmp_path / "test.yaml", **SITE), tmp_path / "my%20runs $HOME %j 50%"
    sizes = {"ranks": 7, "items": "10K", "shapes": ["8/8", "40/16"], "repeats": 2}
    sweep = saved(tmp_path / "s.yaml", backends="all", **sizes)
    flags = ["--site", site, "--out", out, "--no-report"]
    done = cluster.tidesort("run", sweep, *flags, MY_TOKEN="private")
    assert done.returncode == 0, done.stderr
    assert statuses(out) == {"verified": 2 * len(BACKENDS)}
    for record in read_records(out):
        assert (record.machine, record.nodes, list(record.hosts)) == ("test", 4, cluster.nodes)
        job = cluster.ask("scontrol", "show", "job", record.environment["job_id"])
        assert "NumNodes=4 " in job
        assert f"tidesort-sort-{record.backend}-7-" in job
        assert "private" not in record.line()


@pytest.mark.long
def test_every_probe_verifies_across_the_hosts(tmp_path, cluster):
    site = {"environment": SITE["environment"] | {"OMPI_MCA_osc": "pt2pt"}, "max_jobs": 1}
    probes = {"probes": "all", "backends": ["mpi", "shmem"], "repeats": 1, "timeout": "5m"}
    done = cluster.sweep(tmp_path, site=site, nodes=2, ranks_per_node=1, **probes)
    assert done.returncode == 0, done.stderr
    records = read_records(tmp_path / "out")
    assert {(record.status, record.nodes) for record in records} == {("verified", 2)}
    every = {(name, each) for name, probe in PROBES.items() for each in probe.transports}
    assert {(record.probe, record.transport) for record in records} == every


def test_inside_an_allocation_nothing_is_submitted(tmp_path, cluster):
    site = saved(tmp_path / "test.yaml", **SITE)
    sweep = saved(tmp_path / "s.yaml", nodes=[1, 2], items=100, launches=2)
    flags = ["--site", site, "--out", tmp_path / "out", "--no-report"]
    done = cluster.tidesort("run", sweep, *flags, before=["salloc", "--nodes=1", "--exclusive"])
    assert done.returncode == 0, done.stderr
    assert "needs 2 nodes, and the site allows 1" in done.stderr
    first, second = (r for r in read_records(tmp_path / "out") if r.status == "verified")
    assert first.environment["job_id"] == second.environment["job_id"]
    assert first.launch != second.launch


def test_a_crash_is_a_failure_and_not_an_interruption(tmp_path, cluster):
    done = cluster.sweep(tmp_path, "--inject", "crash", nodes=2)
    assert done.returncode == 1
    assert statuses(tmp_path / "out") == {"failed": 1}
    assert "exited with status" in done.stderr


def test_the_record_has_the_real_placement_and_slurms_names(tmp_path, cluster):
    # As Slurm 23 does when the last node is partly filled, this srun drops --ntasks-per-node.
    srun = """unset SLURM_NTASKS_PER_NODE; export SLURM_OVERCOMMIT=1
    for word; do shift; [[ $word = --ntasks-per-node=* ]] || set -- "$@" "$word"; done"""
    # The nodes have fewer cores than this site claims, so the job asks Slurm for less.
    less = ["--ntasks=4", "--ntasks-per-node=2"]
    site = {"cores_per_node": 4, "scheduler_options": less, "exclude": "node[3-4]"}
    sweep = saved(tmp_path / "s.yaml", ranks=5, items=100, repeats=1)
    flags = ["--site", saved(tmp_path / "t.yaml", **SITE | site), "--out", tmp_path / "out"]
    flags, path = [*flags, "--no-report"], cluster.path_with(tmp_path, {"srun": srun})

    def rename(node, host):
        cluster.ask("scontrol", "update", f"NodeName={node}", f"NodeHostname={host}")
        subprocess.run([*cluster.on(node), "hostname", host], check=True)

    try:
        rename("node1", "rack9")
        rename("node2", "rack3")
        done = cluster.tidesort("run", sweep, *flags, PATH=path)
    finally:
        rename("node1", "node1")
        rename("node2", "node2")
    assert done.returncode == 0, done.stderr
    (record,) = read_records(tmp_path / "out")
    assert "--ntasks-per-node=4" in record.environment["launcher"]
    assert (record.nodes, record.environment["ranks_per_node"]) == (2, 3)
    assert record.environment["hosts"] == ["node1", "node2"]
    assert record.environment["hostnames"] == ["rack9", "rack3"]
