"""The row of each node as CSV, as JSON, or as text for Prometheus."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, fields

from tidesort.analysis.verdicts.nodes import NODE_STATES, NodeRow
from tidesort.report.formats.files import inert

# Each gauge's name after `tidesort_node_`, its help, and its value.
_GAUGES: dict[str, tuple[str, Callable[[NodeRow], float | None]]] = {
    "healthy": ("1 if the node's state is healthy, or else 0", lambda n: int(n.state == "healthy")),
    "tested_seconds": ("The time for which it sorted", lambda n: 3600 * n.hours_tested),
    "errors": ("The checks of data that failed through its fault", lambda n: n.errors),
    "failures": ("Its deaths, dead links, crashes and hangs", lambda n: n.failures),
    "sort_bytes_per_second": ("Its rate in a plain sort", lambda n: n.sort_bytes_per_s),
    "soak_bytes_per_second": ("Its rate in a soak", lambda n: n.soak_bytes_per_s),
    "send_bytes_per_second": ("Its link's rate of sending", lambda n: n.send_bytes_per_s),
    "receive_bytes_per_second": ("Its link's rate of receiving", lambda n: n.receive_bytes_per_s),
}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def _csv(nodes: Sequence[NodeRow]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, [field.name for field in fields(NodeRow)], lineterminator="\n")
    writer.writeheader()
    for node in nodes:
        # A spreadsheet would read 007 as 7, and 1e3 as 1000.
        host = f"'{node.host}" if _NUMBER.fullmatch(node.host) else inert(node.host)
        writer.writerow(asdict(node) | {"host": host})
    return text.getvalue()


def _json(nodes: Sequence[NodeRow]) -> str:
    return json.dumps([*map(asdict, nodes)], indent=2) + "\n"


def _prometheus(nodes: Sequence[NodeRow]) -> str:
    def gauge(name: str, about: str, samples: Iterator[tuple[str, float | None]]) -> list[str]:
        name = f"tidesort_node_{name}"
        lines = [f"{name}{{{labels}}} {value}\n" for labels, value in samples if value is not None]
        return [f"# HELP {name} {about}.\n# TYPE {name} gauge\n", *lines] if lines else []

    about = f"1, with one of these as its state: {', '.join(NODE_STATES)}"
    states = ((f'{_host(n)},state="{n.state}",origin="{n.origin or ""}"', 1) for n in nodes)
    lines = gauge("state", about, states)
    for name, (about, value) in _GAUGES.items():
        lines += gauge(name, about, ((_host(node), value(node)) for node in nodes))
    return "".join(lines)


def _host(node: NodeRow) -> str:
    escaped = node.host.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
    return f'host="{escaped}"'


NODE_FORMATS = {".csv": _csv, ".json": _json, ".prom": _prometheus}
