"""A point that was wrong runs once more, checked, to find where its data changed."""

from collections.abc import Collection, Iterable, Sequence

from tidesort.harness.plan.backlog import PendingLaunch
from tidesort.harness.plan.jobs import Job
from tidesort.schema import hostlists
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.records import Point, Record
from tidesort.schema.runs import Run


class Reruns:
    """Those that a run still has to make: one for each point, in a screen on each node set."""

    def __init__(self, run: Run, names_nodes: bool) -> None:
        """If the scheduler `names_nodes`, a rerun asks for those of the wrong launch."""
        self._screen, self._names_nodes = bool(run.hosts), names_nodes
        self._wrong: dict[tuple[Point, frozenset[str]], Record] = {}
        for record in run.records:
            if record.status == "wrong" and BACKENDS[record.backend].tuned and not record.probe:
                checked = record.point.model_copy(update={"checked": True})
                if not record.checked and checked not in run.expected:
                    self._wrong.setdefault(self._key(checked, record.hosts), record)
        for record in run.reruns:
            self.settle(record.point, record.hosts)

    def __bool__(self) -> bool:
        return bool(self._wrong)

    def _key(self, point: Point, hosts: Sequence[str]) -> tuple[Point, frozenset[str]]:
        return point, frozenset(hosts if self._screen else ())

    def settle(self, point: Point, hosts: Sequence[str]) -> None:
        self._wrong.pop(self._key(point, hosts), None)

    def pending(self, unavailable: Collection[str]) -> list[PendingLaunch]:
        every = (PendingLaunch(p, 0, self._nodes(record)) for (p, _), record in self._wrong.items())
        return [each for each in every if not any(host in unavailable for host in each.hosts)]

    def _nodes(self, record: Record) -> tuple[str, ...]:
        if self._screen:
            return tuple(record.environment.get("hosts", ()))
        listed = record.environment.get("nodelist") if self._names_nodes else None
        nodes = hostlists.expand(listed) if listed else []
        return tuple(nodes) if len(nodes) == record.nodes else ()

    def mark(self, jobs: Iterable[Job]) -> None:
        """Tells the trials of these launches which wrong result they look into."""
        for job in jobs:
            for number, trial in enumerate(job.trials):
                if wrong := self._wrong.get(self._key(trial.point, job.hosts)):
                    job.trials[number] = trial.model_copy(update={"rerun_of": wrong.launch})
