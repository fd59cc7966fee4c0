"""MP-sort's logs: the Torque job logs of 2014, and what its benchmark prints today.

A Torque log gives its size as `Job name: NODES-ITEMS`, and its total as `radix sort: T`. The
benchmark prints `NTask = P` and `MPSort total time: T`; its `STAGGERED` is our input `ragged`,
with the mean of the items per rank. The records have the backend `paper` and the program
`MP-sort`, which keeps them apart from our own in tables and figures.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from tidesort.schema.imports.numbers import read_count, read_seconds
from tidesort.schema.imports.timers import TIMERS, imported_record
from tidesort.schema.records import Phase, Record

# What a spreadsheet leaves between and around the words of a line.
_GAP = r"""[\s,;|"']"""
_TOTALS = ("radix sort", "mpsort total time")
_SIZES = ("ntask", "src size", "dest size", "csize")
_HEADINGS = ("job name", "requested resources", "staggered", "not staggered", *_SIZES)
_PHASES = {timer.name.lower(): timer.phase for timer in TIMERS}
_NAMES = "|".join(name.replace(" ", f"{_GAP}{{1,9}}") for name in (*_TOTALS, *_HEADINGS, *_PHASES))
_NAME = re.compile(rf"({_NAMES}|bisect\d+)\b(?:{_GAP}|[:=])*")
# No other program prints these before a number, so whatever precedes them is a launcher's prefix.
_UNMISTAKABLE = ("ntask", "mpsort total time", "firstsort")
_XML_END = re.compile(r"(?:&#010;)?</std(?:out|err)>")  # Of mpirun --xml.
_LONGEST_LINE = 600
_RANKS_PER_NODE = 32  # on Blue Waters, for a log that does not say
_PRINTED_DIGITS = 6  # printf's %g

Entry = tuple[int, str, str]  # A line's number, name and value.


@dataclass
class _Sort:
    """One sort of a log, filled line by line."""

    headings: dict[str, str]
    total: float
    timers: dict[str, float] = field(default_factory=dict)


def is_log(text: str) -> bool:
    return any(name in ("job name", "ntask", *_TOTALS) for _, name, _ in _entries(text))


def read_log(text: str) -> list[Record]:
    """A record for each sort in the log. Raises `ValueError`, whose text names the cause."""
    sorts: list[_Sort] = []
    headings: dict[str, str] = {}
    started = False
    entries = _entries(text)
    for number, name, value in entries:
        try:
            if name in ("staggered", "not staggered"):
                headings["input"] = "ragged" if name == "staggered" else "uniform"
            elif name in _HEADINGS:
                if name in headings:
                    raise ValueError("a run starts before the last has a total: it was cut off")
                headings[name] = value
                started = True
            elif name in _TOTALS:
                inherited = sorts[-1].headings if sorts and not started else {}
                sorts.append(_Sort(inherited | headings, _seconds(value)))
                headings, started = {}, False
            elif not sorts or started:
                raise ValueError(f"the timer {name} comes before any total time")
            elif name in sorts[-1].timers and name in _PHASES:
                raise ValueError(f"the timer {name} comes twice in one run")
            else:
                sorts[-1].timers[name] = sorts[-1].timers.get(name, 0) + _seconds(value)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from error
    if started or not sorts:
        raise ValueError("it is cut off before the total time, so the run did not finish")
    records = [_record(sort) for sort in sorts]
    _check_ending(text, entries[-1])
    return records


def _entries(text: str) -> list[Entry]:
    """The lines that matter.

    A launcher may put anything before a line: a rank, a host, a time, or the user's own pattern.
    So the log itself has to show what its prefix looks like.
    """
    named = []
    for number, whole in enumerate(text.splitlines(), 1):
        line = whole[:_LONGEST_LINE].lower()
        for found in _NAME.finditer(line):
            name = re.sub(f"{_GAP}+", " ", found[1])
            value = _XML_END.sub("", line[found.end() :]).strip(" \t\xa0,;|\"'")
            named.append((number, _form(line[: found.start()]), name, value))
    sure = (form for _, form, name, value in named if name in _UNMISTAKABLE and _is_number(value))
    prefixes = {"", *(form for form in sure if not form.startswith("#"))}
    return [(number, name, value) for number, form, name, value in named if form in prefixes]


def _form(prefix: str) -> str:
    """A prefix without what varies from line to line, such as the time."""
    return re.sub(r"\w+", "w", re.sub(f"{_GAP}+", " ", prefix)).strip()


def _is_number(value: str) -> bool:
    return bool(re.fullmatch(r"\d[\d.,e+-]*", value))


def _seconds(value: str) -> float:
    if not value or re.fullmatch(r"[\d.]+e[+-]?", value):
        raise ValueError("it is cut off before the time")
    # printf groups no digits, so a lone comma can only be a spreadsheet's decimal mark.
    return read_seconds(value, "," if "," in value and "." not in value else ".")


def _record(sort: _Sort) -> Record:
    if lacking := [timer.name for timer in TIMERS if timer.name.lower() not in sort.timers]:
        raise ValueError(f"it is cut off: a run lacks {', '.join(lacking)}")
    spent = sum(sort.timers.values())
    # The timers are rank 0's, inside the total; the slack is for their rounding.
    if spent > 1.01 * sort.total:
        raise ValueError(f"it is damaged: timers of {spent:g} s in a total of {sort.total:g} s")
    phases: dict[Phase, list[float]] = {}
    for name, time in sort.timers.items():
        phases.setdefault(_PHASES.get(name, "splitters"), []).append(time)
    return imported_record(sort.total, phases, _size(sort.headings))


def _size(headings: dict[str, str]) -> dict[str, Any]:
    if "ntask" in headings and "src size" in headings:
        ranks, kind = read_count(headings["ntask"]), headings.get("input", "uniform")
        # The benchmark prints rank 0's items before and after the sort, and csize, the total.
        share = "dest size" if kind == "ragged" else "src size"
        if "csize" in headings:
            items = read_count(headings["csize"]) // max(ranks, 1)
        elif share in headings:
            items = read_count(headings[share])
        else:
            raise ValueError("a staggered run needs the line `csize = ITEMS`, of all its ranks")
        return {"ranks": ranks, "items_per_rank": items, "input": kind}
    if job := re.search(r"(\d+)-(\d+)$", headings.get("job name", "")):
        asked = re.search(r"ppn\W+(\d+)", headings.get("requested resources", ""), re.IGNORECASE)
        nodes, per_node = int(job[1]), int(asked[1]) if asked else _RANKS_PER_NODE
        return {"ranks": nodes * per_node, "items_per_rank": int(job[2]), "nodes": nodes}
    raise ValueError(
        "it does not give the run's size. Put the lines `NTask = RANKS` and "
        "`src size = ITEMS` above the total time"
    )


def _check_ending(text: str, last: Entry) -> None:
    """A log that is cut inside its last number has every timer, but a wrong one."""
    number, name, value = last
    digits = re.sub(r"\D", "", value.partition("e")[0]).lstrip("0")
    unended = text[-1] in "0123456789." and number == len(text.splitlines())
    if unended and name in _PHASES and len(digits) < _PRINTED_DIGITS:
        raise ValueError(
            f"it seems cut off inside the last time, {value}. "
            "If that is whole, end the file with a line break"
        )
