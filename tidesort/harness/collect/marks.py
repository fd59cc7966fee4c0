"""The `tidesort-` lines that a job's script and its driver write, and the job's log.

The driver's rank 0 writes these, to the first point's `output` file or else to standard output:

    start INDEX          A point begins. They are counted from 0.
    record JSON          The point's record.
    partial JSON         A soak's record so far, after each of an interval's first four wrong sorts.
    progress TEXT        A simulation of 1,000 ranks or more has ended a phase.
    timeout              The point ran out of time. The exit status is then 124.
    error TEXT           The file or the number of ranks is wrong. The exit status is then 2.
    done                 The last point has ended.
    finalized            MPI or OpenSHMEM has ended too. This goes only to a file.

In `links`, every rank writes these to standard output:

    host RANK NAME       The probe begins.
    silent RANK OTHER... The others do not answer this rank. Its next such line replaces this one.
"""

import re
from pathlib import Path

from tidesort.harness.collect.causes import causes
from tidesort.harness.plan.jobs import DRIVER_OUTPUT, LOG, OUTPUT
from tidesort.schema import hostlists

_MARK = re.compile(r"tidesort-([a-z]+) ?(.*)")
_LOG_PART_BYTES = 64 * 1024
# As srun and Open MPI name a node that they lost.
_LOST_NODE = re.compile(r"(?:Node failure on|Remote daemon: .* on node) ([\w.-]+)")


class Marks:
    """Reads each line once. The driver of an older image has no file, and writes to `job.out`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # In this order, so that all the driver's lines are there once the script's last is.
        self.sizes = dict.fromkeys((OUTPUT, DRIVER_OUTPUT), 0)
        self.records: list[str] = []
        self.partial: list[str] = []  # The record so far, of an interval that has had a wrong sort.
        self.started = 0
        self.progress: list[str] = []
        self.settings: dict[str, str] = {}
        self.facts: dict[str, str] = {}
        self._hosts: dict[str, str] = {}  # By rank, as is the next.
        self._silent: dict[str, list[str]] = {}  # The ranks that do not answer it.
        self.single: dict[str, str] = {}  # Each other mark's first text.

    def read(self, limits: dict[str, int] | None = None) -> None:
        """Reads the new whole lines, up to the `limits` in bytes."""
        for name in self.sizes:
            if not (file := self._folder / name).exists():
                continue
            with file.open("rb") as output:
                output.seek(self.sizes[name])
                for line in output:
                    if not line.endswith(b"\n") or (limits and self.sizes[name] >= limits[name]):
                        break
                    self.sizes[name] += len(line)
                    if mark := _MARK.search(line.decode(errors="replace")):
                        self._note(mark[1], mark[2].strip())

    def _note(self, mark: str, text: str) -> None:
        if mark == "record":
            self.records.append(text)
            self.partial = []
        elif mark == "partial":
            self.partial = [text]
        elif mark == "start" and text.isdigit():
            self.started = int(text) + 1
        elif mark == "progress":
            self.progress.append(text)
        elif mark == "host":
            rank, _, self._hosts[rank] = text.partition(" ")
        elif mark == "silent":
            rank, *self._silent[rank] = text.split(" ")
        elif mark in ("setting", "fact"):
            name, _, value = text.partition("=")
            (self.settings if mark == "setting" else self.facts)[name] = value
        elif mark not in ("begin", "end") or re.fullmatch(r"\d+\.\d+", text):
            self.single.setdefault(mark, text)

    def nodes(self) -> list[str]:
        """Those that the scheduler gave the job."""
        try:
            return hostlists.expand(self.single.get("nodes") or self.settings["SLURM_JOB_NODELIST"])
        except (KeyError, ValueError):
            return []

    def dead_links(self) -> list[tuple[str, str]]:
        """The pairs of hosts whose ranks called each other in vain, as `links` reports them."""
        host = self._hosts.get
        ends = ((host(rank), host(peer)) for rank, peers in self._silent.items() for peer in peers)
        return sorted({(min(a, b), max(a, b)) for a, b in ends if a and b and a != b})

    def log(self) -> str:
        """Its start and its end: thousands of ranks may each report the first failure."""
        if not (file := self._folder / LOG).exists():
            return ""
        with file.open("rb") as log:
            start = log.read(_LOG_PART_BYTES) + log.readline(_LOG_PART_BYTES)
            if (end := file.stat().st_size - _LOG_PART_BYTES) > len(start):
                log.seek(end)
                log.readline()  # A part of a line may mislead.
            return (start + log.read()).decode(errors="replace")

    def log_excerpt(self) -> str:
        """What the log gives as the cause of a failure, ready to append to a message."""
        return f": {found}" if (found := causes(self.log())) else ""

    def lost_nodes(self) -> list[str]:
        """Those that the launcher says it lost."""
        return _LOST_NODE.findall(self.log())
