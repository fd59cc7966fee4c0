"""Slurm's host lists, such as `nid[001-004,010],login1`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import prod

from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetParseError

MAX_HOSTS = 100_000
# Slurm's syntax alone. ClusterShell's operators and groups would mean nothing to sbatch.
_ENTRY = re.compile(r"(?:[\w.-]|\[\d{1,9}(?:-\d{1,9})?(?:,\d{1,9}(?:-\d{1,9})?)*\]){1,255}", re.A)
_BRACKETS = re.compile(r"\[(.*?)\]")


def expand(hostlist: str) -> list[str]:
    """Each host once. Raises `ValueError`, whose text names the fix."""
    entries = _ENTRY.findall(hostlist)
    wrong = ValueError(f"{hostlist[:60]!r} is not a list of nodes. Write it like nid[001-004,9]")
    if not entries or ",".join(entries) != hostlist:
        raise wrong
    if sum(prod(map(_size, _BRACKETS.findall(entry))) for entry in entries) > MAX_HOSTS:
        raise ValueError(f"names more than {MAX_HOSTS:,} nodes")
    try:
        sets = [NodeSet(_BRACKETS.sub(_as_slurm, e), resolver=RESOLVER_NOGROUP) for e in entries]
    except NodeSetParseError as error:
        raise ValueError(f"{wrong}, with no range that runs backwards") from error
    return list(dict.fromkeys(name.replace(":", "") for names in sets for name in names))


def fold(hosts: Iterable[str]) -> str:
    """The inverse of `expand`. Only a name's closing number is folded, which every Slurm reads."""
    spans: dict[str, list[list[str]]] = defaultdict(list)
    parts = (re.split(r"([0-9]{1,9})$", host) for host in set(hosts))
    plain = []
    for stem, *rest in sorted(parts, key=lambda part: (part[0], len("".join(part)), part)):
        if not rest:
            plain.append(stem)
            continue
        number, own = rest[0], spans[stem]
        if own and number == str(int(own[-1][-1]) + 1).zfill(len(own[-1][0])):
            own[-1][1:] = [number]
        else:
            own.append([number])
    ranges = {stem: ",".join(map("-".join, own)) for stem, own in spans.items()}
    folded = [stem + (text if text.isdigit() else f"[{text}]") for stem, text in ranges.items()]
    return ",".join(sorted(plain + folded))


def in_order(hosts: Iterable[str]) -> list[str]:
    """As people count, so that n9 comes before n10."""
    return sorted(hosts, key=lambda host: (re.sub(r"\d+", lambda n: n[0].zfill(20), host), host))


def _size(ranges: str) -> int:
    ends = (span.split("-") for span in ranges.split(","))
    return sum(abs(int(span[-1]) - int(span[0])) + 1 for span in ends)


def _as_slurm(brackets: re.Match[str]) -> str:
    """ClusterShell reads `n1[8-11]` as n18 to n111, and refuses `n[01-128]`. Slurm does neither.

    So a colon keeps each bracket apart from the digits beside it, and a padded range is cut
    where it outgrows its padding.
    """

    def cut(span: re.Match[str]) -> str:
        width, last = len(span[1]), int(span[2])
        rest = f",{10**width}-{last}" if last >= 10**width else ""
        return f"{span[1]}-{min(last, 10**width - 1):0{width}}{rest}"

    return ":[" + re.sub(r"(\d+)-(\d+)", cut, brackets[1]) + "]:"


def some_hosts(hosts: Sequence[str]) -> str:
    """The first few, for a headline."""
    return fold(hosts[:8]) + (" and others" if len(hosts) > 8 else "")
