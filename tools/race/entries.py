"""An entry is one contestant on one piece of work. Each is launched by itself, and verified."""

import os
import shlex
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median

from tidesort.harness.launch import launchers
from tidesort.harness.plan.jobs import Job
from tidesort.harness.plan.planner import Planner
from tidesort.library.builds import build
from tidesort.library.errors import TidesortError
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.imports.timers import TIMERS
from tidesort.schema.records import Record
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep
from tools.bench import bench

_MODULES = {"MP-sort": "mpsort", "python": "tidesort.mpsort"}
_PHASES = {timer.name: timer.phase for timer in TIMERS}
_SLOW = ("MP-sort", "paper", "merge")


@dataclass(frozen=True)
class Entry:
    who: str  # A backend, released, MP-sort, python, callback or floor.
    items: int = 10**6
    item_bytes: int = 8
    key_bytes: int = 8
    input: str = "uniform"
    ranks: int = 2
    threads: int = 1
    levels: int | None = None
    keys: str = "u8"  # From Python: see `from_python.make_keys` and `SLOW_SORTS`.
    max_scratch: int = 0  # From Python, in bytes per item.

    @property
    def repeats(self) -> int:
        """With the cold sort, which does not count."""
        return 2 if self.who in _SLOW else 4 if self.items * self.ranks > 2 * 10**6 else 8


@dataclass
class Result:
    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    record: Record | None = None  # A backend's last.

    def median(self, phase: str = "total") -> float:
        return median(self.seconds[phase])

    def fastest(self) -> float:
        return min(self.seconds["total"])


def launch(entry: Entry, result: Result) -> None:
    """Adds one launch's times to `result`."""
    if entry.who in (*BACKENDS, "released"):
        names = ("items", "item_bytes", "key_bytes", "input", "ranks", "threads", "repeats")
        flags = [f"--{name.replace('_', '-')}={getattr(entry, name)}" for name in names]
        flags.append(f"--backend={entry.who if entry.who in BACKENDS else 'mpi'}")
        record = bench(
            *flags, f"--levels={entry.levels or 'auto'}", released=entry.who == "released"
        )
        result.record = record
        for phase, seconds in [("total", record.total_s), *record.phases_s.items()]:
            result.seconds[phase] += seconds
        return
    if entry.who in _MODULES:
        program = [sys.executable, "-m", "tools.race.from_python", _MODULES[entry.who], entry.keys]
        program += [str(entry.max_scratch), str(entry.levels or 0)]
    else:
        program = [str(build() / "bin/tidesort-peers"), entry.who]
    sizes = (entry.items, entry.item_bytes, entry.key_bytes, entry.repeats)
    add_printed(launch_on(entry.ranks, entry.items, *program, *sizes), result)


def launch_on(ranks: int, items: int, *program: object) -> str:
    """Runs another program as the driver would be run for that size."""
    planner = Planner(Sweep(ranks=[ranks], items=[items]), Site())
    return launch_like(planner.single(planner.trial(planner.points()[0])), *program)


def launch_like(job: Job, *program: object) -> str:
    """Runs another program on the ranks that the job would have, and returns what it prints."""
    command = [*launchers.command(job, Site()), *map(str, program)]
    environment = launchers.variables(job) | os.environ
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise TidesortError(f"{shlex.join(command)} failed:\n{done.stderr}")
    return done.stdout


def add_printed(output: str, result: Result) -> None:
    """Each sort prints its total, and then any timers of MP-sort's."""
    for sort in output.split("total ")[1:]:
        total, *timers = sort.splitlines()
        phases: defaultdict[str, float] = defaultdict(float, total=float(total))
        for name, _, seconds in (timer.partition(": ") for timer in timers):
            if phase := "splitters" if name.startswith("bisect") else _PHASES.get(name):
                phases[phase] += float(seconds)
        for name, value in phases.items():
            result.seconds[name].append(value)
