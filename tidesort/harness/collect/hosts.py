"""Staff drain a node by its scheduler's name, which need not be the name that the host gives."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from tidesort.schema import hostlists
from tidesort.schema.records import Record
from tidesort.schema.runs import short_name


def scheduler_names(hosts: Collection[str], nodes: Mapping[str, str]) -> dict[str, str]:
    """The scheduler's name for each host. `nodes` has the job's nodes under all their known names.

    A host that could be several nodes, or none, keeps its own name.
    """
    shared = Counter(map(short_name, nodes))
    known = {short_name(name): node for name, node in nodes.items() if shared[short_name(name)] < 2}
    known |= {name.lower(): node for name, node in nodes.items()}
    found = {}
    for host in hosts:
        # The longest match counts: `n1-ib0.example.org` is `n1-ib0` if there is one, or else `n1`.
        starts = [host[: end.start()].lower() for end in re.finditer(r"[.-]|$", host)]
        found[host] = next((known[start] for start in reversed(starts) if start in known), "")
    unknown = [host for host in found if not found[host]]
    if len(unknown) == 1 and len(left := {*nodes.values()} - {*found.values()}) == 1:
        found[unknown[0]] = left.pop()
    claims = Counter(found.values())
    return {host: node if node and claims[node] == 1 else host for host, node in found.items()}


def with_scheduler_names(record: Record, nodes: Mapping[str, str]) -> Record:
    """Renames every host in the record. `environment.hostnames` keeps the hosts' own names."""
    if not nodes or record.origin == "simulated":
        return record
    fields = record.model_dump(exclude_none=True)
    corruption, soaked = fields.get("corruption", {}), fields.get("soaked", {})
    # Where the names stand: alone, in a list, or in a host list.
    places = [*corruption.get("events", []), *corruption.get("counts", [])]
    alone = [(place, key) for place in places for key in ("host", "to_host") if key in place]
    pairs = fields["dead_links"] = [list(pair) for pair in record.dead_links or ()]
    own = fields["environment"].get("hosts", [])
    lists = [own, *pairs, soaked.get("failure", {}).get("hosts", [])]
    folded: list[tuple[dict[str, Any], list[str]]] = [
        (part, hostlists.expand(part["hosts"])) for part in (fields.get("links"), soaked) if part
    ]
    lists += [hosts for _, hosts in folded]
    every = {place[key] for place, key in alone}.union(*lists)
    names = scheduler_names(every, nodes)
    if all(host == node for host, node in names.items()):
        return record
    if own:
        fields["environment"]["hostnames"] = list(own)
    if record.reason:
        fields["reason"] = re.sub(r"[\w.-]*\w", lambda w: names.get(w[0], w[0]), record.reason)
    for place, key in alone:
        place[key] = names[place[key]]
    for hosts in lists:
        hosts[:] = [names[host] for host in hosts]
    for part, hosts in folded:
        short = hostlists.fold(hosts)  # It sorts them, but the links count nodes by their order.
        part["hosts"] = short if hostlists.expand(short) == hosts else ",".join(hosts)
    return Record.model_validate(fields | {"dead_links": pairs or None})
