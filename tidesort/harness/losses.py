"""What becomes of the points of a job that ended without their results."""

from collections import Counter
from dataclasses import dataclass, field

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.plan.backlog import Backlog
from tidesort.schema.records import Point
from tidesort.schema.wording import some

# A point that takes nodes down must not go on to take down the machine, nor a soak that crashes
# at once go on for ever.
MOST_ATTEMPTS = 3


@dataclass
class Losses:
    """The launches and nodes that one `tidesort run` has given up. `--resume` tries them again."""

    screen: bool
    retries: bool = True
    at_start: set[Point] = field(default_factory=set)  # Of launches that died before any point.
    nodes: dict[str, str] = field(default_factory=dict)  # With the reasons.
    # Of each launch that cannot do without some of them, those nodes.
    awaited: dict[str, list[str]] = field(default_factory=dict)
    launches: list[tuple[Point, list[str], str | None]] = field(default_factory=list)
    _attempts: Counter[object] = field(default_factory=Counter)

    def give_up(self, point: Point, hosts: list[str], reason: str | None) -> None:
        self.launches.append((point, hosts, reason))

    def take_from(self, backlog: Backlog) -> None:
        for launch in self.launches:
            backlog.settle(*launch)

    def account_for(self, output: JobOutput, reason: str | None = None) -> None:
        """After a crash or a node's failure the points run again. Others wait for `--resume`."""
        assert output.ending
        cause, failed = output.ending.cause, output.ending.failed_nodes
        self.nodes |= dict.fromkeys(failed, "it failed during this run")
        for launch in output.launches:
            job = launch.job
            if job.trials[0].point.soak:
                self._account_for_soak(launch, output.began or cause == "node failure", reason)
            elif cause == "node failure" and not launch.succeeded and self.retries:
                trial = job.trials[max(0, min(launch.marks.started, len(job.trials)) - 1)]
                which = (trial.point, job.launch_index, *(job.hosts if self.screen else []))
                self._attempts[which] += 1
                if self._attempts[which] >= MOST_ATTEMPTS:
                    why = f"a node failed in {MOST_ATTEMPTS} attempts"
                    self.give_up(trial.point, job.hosts, why)
            elif not self.retries or (launch.interrupted and (reason or cause != "withdrawn")):
                why = reason or launch.why_unfinished()
                if job.avoid and not launch.began:
                    why += f" (it avoids {some(job.avoid)}, which failed)"
                if job.launch in self.awaited and not launch.began:
                    why += f" (it needs {some(self.awaited[job.launch])}, which failed)"
                for trial in launch.unfinished:
                    self.give_up(trial.point, job.hosts, why)
                    if launch.died_at_start:
                        self.at_start.add(trial.point)
                if self.screen and len(job.hosts) == 1 and not launch.marks.started:
                    self.nodes[job.hosts[0]] = why

    def _account_for_soak(self, launch: JobOutput, ran: bool, reason: str | None) -> None:
        """A soak goes on whatever ended a launch, for as long as its launches test something."""
        assert launch.ending
        job = launch.job
        if not ran:
            if reason or launch.ending.cause != "withdrawn":
                self.give_up(job.trials[0].planned, job.hosts, reason or launch.why_unfinished())
            return
        why = f"{MOST_ATTEMPTS} launches in a row ended in their first interval"
        if launch.interrupted:
            why += f": {launch.why_unfinished()}"
        for host in job.hosts:
            self._attempts[host] = 0 if launch.finished_an_interval else self._attempts[host] + 1
            if self._attempts[host] >= MOST_ATTEMPTS:
                self.nodes.setdefault(host, why)
