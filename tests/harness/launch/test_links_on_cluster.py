"""The links probe on the test cluster, whose links are shaped. `make link-rates` repeats it."""

import json

import pytest
from support.cluster import SITE
from support.commands import saved, tidesort
from support.links import HALF, HEALTHY, named, on_cluster, own_link, shape

from tidesort.schema.results import read_records

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize("ways", [(), ("in",)])
def test_a_link_that_is_slow_one_way_is_named_and_a_healthy_one_is_not(tmp_path, cluster, ways):
    shape(cluster, "node3", ways)
    record = on_cluster(cluster, tmp_path)
    assert named(record) == ({own_link("node3", ways)} if ways else set())
    assert (record.links.hosts, record.links.rounds) == ("node[1-4]", 3)


def slow_route(cluster, sender, *receivers):
    """Halves the rate from one host to these alone."""
    lines = [
        "qdisc del dev eth0 root",
        "qdisc add dev eth0 root handle 1: htb default 1",
        f"class add dev eth0 parent 1: classid 1:1 htb rate {HEALTHY}",
        f"class add dev eth0 parent 1: classid 1:2 htb rate {HALF}",
    ]
    for receiver in receivers:
        address = cluster.ask("getent", "hosts", receiver).split()[0]
        lines.append(f"filter add dev eth0 parent 1: u32 match ip dst {address} flowid 1:2")
    for line in lines:
        cluster._do(sender, f"tc {line}")


@pytest.mark.long
def test_one_bad_pair_is_told_from_a_link_between_groups(tmp_path, cluster):
    shape(cluster)
    slow_route(cluster, "node2", "node4")
    assert named(on_cluster(cluster, tmp_path)) == {("pair", ("node2",), ("node4",), True, False)}
    for sender in ("node1", "node3"):
        slow_route(cluster, sender, "node2", "node4")
    cluster.set_rate("node2", HEALTHY)
    sides = (("node1", "node3"), ())  # An empty side is the rest of the machine.
    assert named(on_cluster(cluster, tmp_path)) == {("groups", *sides, True, False)}


@pytest.mark.long
@pytest.mark.parametrize("max_nodes", [4, 2])
def test_a_screen_names_the_host_with_a_slow_link(tmp_path, cluster, max_nodes):
    cluster.set_rate("node2", "100mbit")
    site, out = saved(tmp_path / "s.yaml", **SITE | {"max_nodes": max_nodes}), tmp_path / "out"
    done = cluster.tidesort("run", "screen", "--site", site, "--out", out, "--no-report")
    assert done.returncode == 0, done.stderr
    assert {record.nodes for record in read_records(out) if record.links} == {max_nodes}
    # The hosts share this computer's cores, so their sorts' times say nothing.
    limits = saved(tmp_path / "limits.yaml", host_tolerance="10000%")
    judged = tidesort("accept", out, "--limits", limits, "--json", "--bad-hosts", tmp_path / "bad")
    assert (judged.returncode, (tmp_path / "bad").read_text()) == (1, "node2\n")
    (link,) = json.loads(judged.stdout)["slow_links"]
    assert (link["kind"], link["hosts"]) == ("node", ["node2"])
