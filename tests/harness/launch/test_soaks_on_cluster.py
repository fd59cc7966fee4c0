"""Soaks and checks on the test cluster. `make soak-rates` repeats the first test at length."""

import time

import pytest
from support.cluster import SITE
from support.commands import saved, status, wait_until
from support.soaks import bit_flips, soak, verdict, with_flaky_nic

from tidesort.schema.results import read_records
from tidesort.schema.runs import read_run

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize("max_nodes", [4, pytest.param(2, marks=pytest.mark.long)])
def test_a_soak_names_the_host_with_a_flaky_nic(tmp_path, cluster, max_nodes):
    site = with_flaky_nic(bit_flips(tmp_path), "node3")
    sweep = saved(tmp_path / "s.yaml", duration="10s", items="500K", shapes="16/8")
    assert soak(cluster, tmp_path, sweep=sweep, max_nodes=max_nodes, **site).returncode == 1
    assert verdict(tmp_path) == (1, "node3")
    assert min(seconds_tested(tmp_path).values()) >= 9.99


@pytest.mark.long
def test_the_checked_rerun_of_an_ordinary_point_names_the_host(tmp_path, cluster):
    site = with_flaky_nic(bit_flips(tmp_path), "node2")
    assert cluster.sweep(tmp_path, site=site, nodes=4, items="4M").returncode == 1
    assert verdict(tmp_path) == (1, "node2")


def seconds_tested(folder):
    run = read_run(folder / "out")
    return run.tested_s(run.records)


@pytest.mark.long
def test_a_soak_spans_the_time_limit(tmp_path, cluster):
    assert soak(cluster, tmp_path, "--duration", "70s", max_time="1m").returncode == 0
    assert len({record.launch for record in read_records(tmp_path / "out")}) >= 2
    assert verdict(tmp_path) == (0, "")
    assert all(69.9 <= seconds < 85 for seconds in seconds_tested(tmp_path).values())


def detached(cluster, folder, **sweep):
    """Returns once it has stored a record."""
    done = soak(cluster, folder, "--detach", sweep=saved(folder / "s.yaml", **sweep))
    assert done.returncode == 0, done.stderr
    wait_until(lambda: read_records(folder / "out"), 120)
    return folder / "out"


def state(cluster, out):
    return status(out, cluster.on(), env=cluster.environment)["state"]


@pytest.mark.long
def test_a_cancelled_soak_resumes_with_the_time_that_is_left(tmp_path, cluster):
    out = detached(cluster, tmp_path, duration="30s", nodes=3)
    assert cluster.tidesort("cancel", out).returncode == 0
    assert (state(cluster, out), verdict(tmp_path)) == ("interrupted", (1, ""))
    done = cluster.tidesort("run", "--resume", "--out", out, "--no-report")
    assert done.returncode == 0, done.stderr
    assert (state(cluster, out), verdict(tmp_path)) == ("finished", (0, ""))


@pytest.mark.long
def test_the_others_go_on_without_a_dead_node(tmp_path, cluster):
    out = detached(cluster, tmp_path, duration="30s")
    cluster.set_link("node3", "down")
    wait_until(lambda: state(cluster, out) != "running", 600, 5)
    (lost,) = read_run(out).lost_attempts
    assert (lost.soaked.failure.kind, lost.soaked.failure.hosts) == ("dead node", ["node3"])
    assert [host for host, had in seconds_tested(tmp_path).items() if had < 29.9] == ["node3"]
    cluster.restore()
    assert cluster.tidesort("run", "--resume", "--out", out, "--no-report").returncode == 0
    assert min(seconds_tested(tmp_path).values()) >= 29.9
    assert verdict(tmp_path)[0] == 1


def check(cluster, folder, first=":", **site):
    """In a new allocation, after the shell command `first`. Also says whether it was in time."""
    assert cluster.tidesort("build").returncode == 0
    flags = ["--site", saved(folder / "site.yaml", **SITE | site), "--duration", "10s"]
    before = ["salloc", "--nodes=4", "--exclusive", "--no-kill", "sh", "-c", f'{first}; "$@"', "sh"]
    started = time.monotonic()
    done = cluster.tidesort("check", *flags, "--bad-hosts", "bad", cwd=folder, before=before)
    assert "Traceback" not in done.stderr, done.stderr
    print(done.stdout, done.stderr)
    return done.returncode, (folder / "bad").read_text().strip(), time.monotonic() - started < 25


@pytest.mark.long
def test_a_check_passes_healthy_nodes_and_names_a_flaky_nic(tmp_path, cluster):
    for node in cluster.nodes:
        cluster.set_rate(node, "200mbit")
    assert check(cluster, tmp_path, max_nodes=2) == (0, "", True)
    site = with_flaky_nic(bit_flips(tmp_path), "node2")
    assert check(cluster, tmp_path, **site) == (1, "node2", True)


@pytest.mark.long
def test_a_check_ends_in_time_beside_a_dead_node(tmp_path, cluster):
    exit_status, named, in_time = check(cluster, tmp_path, "ip link set node3 down")
    # Slurm may not yet have noticed.
    assert (exit_status, named in ("", "node3"), in_time) == (1, True, True)
