"""The links probe with several ranks on a node, and with links that are dead."""

import pytest
from support.driver import launch, printed
from support.links import simulated
from support.simulations import simgrid

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.blame import blame
from tidesort.harness.collect.marks import Marks
from tidesort.schema.results import read_records
from tidesort.schema.runs import Run


def test_one_slow_nic_of_four_shows_on_two_nodes(tmp_path, faulty_mpi):
    points = [{"probe": "links", "link_ranks": per_node} for per_node in (4, 2)]
    done = launch(tmp_path, points, ranks=8, RANKS_PER_HOST="4", **faulty_mpi("slow", 6))
    record, misplaced = printed(done)
    links = record.links
    assert min(zip(links.send_percent, links.ranks, strict=True))[1] == ("n1", 2)
    assert (("n1",), 2) in {(slow.hosts, slow.local_rank) for slow in accept(Run([record])).links}
    measured = [[cell > 0 for cell in row] for row in links.bandwidth]
    assert measured == [[a // 4 != b // 4 for b in range(8)] for a in range(8)]
    assert misplaced.status == "skipped"


@simgrid
@pytest.mark.parametrize("nodes", [3, pytest.param(40, marks=pytest.mark.long)])
def test_a_slow_node_is_named_once_for_all_its_ranks(tmp_path, nodes):
    record = simulated(tmp_path, nodes, halved=[1], flags=["--link-ranks", 4])
    assert (record.ranks, record.links.ranks_per_node, record.links.groups) == (4 * nodes, 4, [])
    assert list(accept(Run([record])).bad_hosts) == ["node1"]


@pytest.mark.long
def test_a_rank_whose_messages_are_lost_is_reported_by_all_the_others(tmp_path, faulty_mpi):
    points = [{"probe": "links", "timeout_s": 15}]
    done = launch(tmp_path, points, RANKS_PER_HOST="1", **faulty_mpi("mute", 2))
    assert "tidesort-timeout" in done.stdout
    (tmp_path / "job.out").write_text(done.stdout)
    (marks := Marks(tmp_path)).read()
    assert marks.dead_links() == [("n0", "n2"), ("n1", "n2"), ("n2", "n3")]


def test_a_rank_that_answers_late_is_no_dead_link(tmp_path):
    lines = ["host 0 a", "host 1 b", "host 2 c", "silent 0 1 2 7", "silent 1 0", "silent 1"]
    lines.append("silent 0 2 7")
    (tmp_path / "job.out").write_text("".join(f"tidesort-{line}\n" for line in lines))
    (marks := Marks(tmp_path)).read()
    assert marks.dead_links() == [("a", "c")]


def cut_off(cluster, sender, *receivers):
    """Drops MPI's packets from one host to these, and leaves Slurm's alone."""
    lines = [
        "qdisc del dev eth0 root",
        "qdisc add dev eth0 root handle 1: htb default 1",
        "class add dev eth0 parent 1: classid 1:1 htb rate 1gbit quantum 1500",
        "class add dev eth0 parent 1: classid 1:2 htb rate 1gbit quantum 1500",
        "qdisc add dev eth0 parent 1:2 pfifo limit 0",
    ]
    for receiver in receivers:
        address = cluster.ask("getent", "hosts", receiver).split()[0]
        start = f"filter add dev eth0 parent 1: u32 match ip dst {address} match ip"
        # Open MPI listens on the ports from 1024 on.
        lines += [f"{start} {port} 1024 0xff00 flowid 1:2" for port in ("sport", "dport")]
    for line in lines:
        cluster._do(sender, f"tc {line}")


@pytest.mark.cluster
@pytest.mark.long
@pytest.mark.parametrize(
    ("others", "named"),
    [(["node1", "node2", "node4"], ("node3",)), (["node2"], ("node2", "node3"))],
)
def test_a_dead_link_names_its_host_or_its_pair(tmp_path, cluster, others, named):
    cut_off(cluster, "node3", *others)
    done = cluster.sweep(tmp_path, probes="links", nodes=4, timeout="20s")
    assert done.returncode == 1, done.stderr
    records = read_records(tmp_path / "out")
    assert [each.hosts for each in blame(Run(records)).culprits] == [named], records


@pytest.mark.cluster
@pytest.mark.long
def test_a_screen_gives_each_rank_of_a_node_its_rate(tmp_path, cluster):
    for node in cluster.nodes:
        cluster.set_rate(node, "50mbit" if node == "node2" else "200mbit")
    done = cluster.sweep(tmp_path, probes="links", nodes=4, link_ranks=2, screen=True)
    assert done.returncode == 0, done.stderr
    (record,) = read_records(tmp_path / "out")
    assert len(record.links.send_percent) == 8
    assert list(accept(Run([record])).bad_hosts) == ["node2"]
