"""Slurm's lists of nodes, such as `nid[001-004,010],login1`."""

import re
from collections.abc import Iterator
from itertools import islice

MAX_HOSTS = 100_000

_ENTRY = r"(?:[\w.-]|\[\d{1,9}(?:-\d{1,9})?(?:,\d{1,9}(?:-\d{1,9})?)*\]){1,255}"


def expand(hostlist: str) -> list[str]:
    if not re.fullmatch(rf"{_ENTRY}(?:,{_ENTRY})*", hostlist, re.ASCII):
        raise ValueError(f"{hostlist[:60]!r} is not a list of nodes. Write it like nid[001-004,9]")
    names = (name for entry in re.findall(_ENTRY, hostlist) for name in _names(entry))
    hosts = list(islice(names, MAX_HOSTS + 1))
    if len(hosts) > MAX_HOSTS:
        raise ValueError(f"names more than {MAX_HOSTS:,} nodes")
    return list(dict.fromkeys(hosts))


def _names(entry: str) -> Iterator[str]:
    head, bracket, rest = entry.partition("[")
    if not bracket:
        yield head
        return
    ranges, _, tail = rest.partition("]")
    for span in ranges.split(","):
        first, _, last = span.partition("-")
        if int(last or first) < int(first):
            raise ValueError(f"the range {span} runs backwards")
        for number in range(int(first), int(last or first) + 1):
            yield from (f"{head}{number:0{len(first)}}{name}" for name in _names(tail))
