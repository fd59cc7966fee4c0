"""Trials of the links probe, on the test cluster and on simulated machines."""

from support.cluster import SITE
from support.commands import saved, tidesort
from support.simulations import PLAIN
from tidesort.analysis.verdicts.acceptance import accept
from tidesort.schema.records import Record
from tidesort.schema.runs import Run

# So slow that other work on this computer hardly changes the time of a transfer.
HEALTHY, HALF = "100mbit", "50mbit"


def shape(cluster, node=None, ways=("out", "in")):
    """Every link is healthy, but for these ways of one node's."""
    for each in cluster.nodes:
        cluster.set_rate(each, HEALTHY)
    if node:
        cluster.set_rate(node, HALF, ways)


def on_cluster(cluster, folder, *flags):
    site = saved(folder / "site.yaml", **SITE)
    allocate = ["salloc", f"--nodes={len(cluster.nodes)}", "--exclusive"]
    command = ["probe", "links", "--site", site, "--json", *flags]
    return _record(cluster.tidesort(*command, cwd=folder, before=allocate))


def simulated(folder, nodes, halved=(), flags=(), **fields):
    slow = [{"node": node, "bandwidth": "0.5 GB/s"} for node in halved]
    machine = saved(folder / "m.yaml", **PLAIN | {"nodes": nodes, "slow_links": slow} | fields)
    return _record(tidesort("probe", "links", "--simulate", machine, "--json", *flags))


def _record(done):
    assert done.returncode == 0, done.stderr
    return Record.model_validate_json(done.stdout)


def named(*records):
    """Each slow link's kind, its sides, and whether it is slow at sending and at receiving."""
    return {
        (link.kind, link.hosts, link.others, link.send is not None, link.receive is not None)
        for link in accept(Run(records)).links
    }


def own_link(host, ways=("out", "in")):
    return "node", (host,), (), "out" in ways, "in" in ways
