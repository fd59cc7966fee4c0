"""A machine as SimGrid reads it: a platform file, and the host of each rank."""

from math import ceil, prod
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from tidesort.schema.machines import Machine

PLATFORM = "platform.xml"
HOSTS = "hosts.txt"
# On a flat network the driver queues each link's bytes, and SimGrid gets links this much faster. If
# it shared out the real bandwidth, each message would cost it time for all the others in flight.
_UNHINDERED = 10_000

_HEADER = '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'


def torus_sides(nodes: int) -> tuple[int, int, int]:
    """The box, as near a cube as may be, that a job's nodes fill."""
    x = next(side for side in range(1, nodes + 1) if side**3 >= nodes)
    y = next(side for side in range(1, x + 1) if x * side**2 >= nodes)
    return x, y, ceil(nodes / (x * y))


def platform(machine: Machine, nodes: int) -> str:
    """Only the job's own nodes exist, so nothing else competes for the network."""
    latency, bandwidth = machine.latency.value, machine.bandwidth.value
    # A flat route has two links, one at each end.
    shape = {"lat": f"{latency / 2!r}s"}
    queued_byte_s, simgrid_bandwidth = 1 / bandwidth, bandwidth * _UNHINDERED
    if machine.topology.value == "torus" and nodes > 1:
        sides = [side for side in torus_sides(nodes) if side > 1]
        nodes = prod(sides)
        # The machine's latency is that of an average route.
        hops = max(1, sum(side / 4 for side in sides))
        shape = {"topology": "TORUS", "topo_parameters": ",".join(map(str, sides))}
        shape["lat"] = f"{latency / hops!r}s"
        queued_byte_s, simgrid_bandwidth = 0, bandwidth
    root = Element("platform", version="4.1")
    shape |= {
        "prefix": "node",
        "suffix": "",
        "radical": f"0-{nodes - 1}",
        "bw": f"{simgrid_bandwidth!r}Bps",
    }
    shape |= {"loopback_bw": f"{machine.copy_rate.value!r}Bps", "loopback_lat": f"{latency / 2!r}s"}
    # The speed is unused: local work is charged by the properties below.
    cluster = SubElement(root, "cluster", shape, id="machine", speed="1Gf")
    groups = machine.groups
    costs = {
        "message_s": machine.message_cost.value,
        "queued_byte_s": queued_byte_s,
        "comparison_s": machine.comparison.value,
        "vector_sort_s": machine.vector_sort.value,
        "merge_s": machine.merge.value,
        "copy_s": 1 / machine.copy_rate.value,
        "group_nodes": groups.nodes.value if groups else nodes,
        "group_byte_s": 1 / groups.bandwidth.value if groups else 0,
        "group_latency_s": groups.latency.value if groups else 0,
        "slow_links": " ".join(f"{link.node} {1 / link.bandwidth}" for link in machine.slow_links),
    }
    for name, value in costs.items():
        SubElement(cluster, "prop", id=name, value=str(value))
    return _HEADER + tostring(root, encoding="unicode") + "\n"


def write(machine: Machine, ranks: int, ranks_per_node: int, folder: Path) -> None:
    (folder / PLATFORM).write_text(
        platform(machine, ceil(ranks / ranks_per_node)), encoding="utf-8"
    )
    (folder / HOSTS).write_text(
        "".join(f"node{rank // ranks_per_node}\n" for rank in range(ranks)), encoding="utf-8"
    )
