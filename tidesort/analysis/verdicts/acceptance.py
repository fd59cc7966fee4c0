"""One run against limits: its points, its hosts, and whatever it failed to show."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tidesort.analysis.links import LinkMap, link_maps
from tidesort.analysis.verdicts.blame import Blame, blame
from tidesort.analysis.verdicts.hosts import Screen, screen
from tidesort.analysis.verdicts.links import SlowLink, slow_links
from tidesort.analysis.verdicts.measures import Measures, ProbeMeasures, measure, measure_probe
from tidesort.analysis.verdicts.rules import Check, RunCheck, Unshown, apply_rules
from tidesort.analysis.verdicts.score import Rate, headline_rate
from tidesort.analysis.verdicts.series import (
    Unjudged,
    probe_series_of,
    series_of,
    unjudged_of,
    untimed_of,
)
from tidesort.analysis.verdicts.soak import Soak, soak_of
from tidesort.schema.limits import Limits
from tidesort.schema.manifest import Cut
from tidesort.schema.records import Point, Record
from tidesort.schema.runs import BAD, Run


@dataclass(frozen=True)
class Shortfall:
    """The largest points on either side, where some were skipped."""

    ran: Point | None
    skipped: Point
    wholly: bool  # If not, every point ran, and this one lacks some of its launches.


@dataclass(frozen=True)
class Acceptance:
    measures: list[Measures]
    checks: list[Check]
    unshown: list[Unshown]
    unjudged: list[Unjudged]
    hosts: Screen
    blame: Blame
    soak: Soak | None
    run_checks: list[RunCheck]
    probes: list[ProbeMeasures] = field(default_factory=list)
    # Attempts that a node's failure ended. Their points run again, so they fail nothing.
    lost: list[Record] = field(default_factory=list)
    shortfall: Shortfall | None = None
    strict: bool = False
    links: list[SlowLink] = field(default_factory=list)
    rate: Rate | None = None
    link_maps: list[LinkMap] = field(default_factory=list)
    cuts: Sequence[Cut] = ()
    unchecked: int = 0  # How many points have imported or modelled times, which nothing verified.

    @property
    def outlying_hosts(self) -> list[str]:
        """A slow node set does not say which of its hosts is at fault."""
        return sorted({each.hosts[0] for each in self.hosts.outliers if len(each.hosts) == 1})

    @property
    def bad_hosts(self) -> list[str]:
        """The hosts that are slow, faulty or to blame by themselves, or that died in a soak."""
        linked = (link.hosts[0] for link in self.links if link.kind == "node")
        dead = self.soak.dead_nodes if self.soak else ()
        return sorted({*self.outlying_hosts, *linked, *self.faulty_hosts, *self.blame.hosts, *dead})

    @property
    def faulty_hosts(self) -> list[str]:
        return sorted({each.host for each in self.hosts.faulty})

    @property
    def in_part(self) -> bool:
        return bool(self.shortfall or self.cuts)

    @property
    def pairs_not_judged(self) -> int:
        return sum(net.not_judged for net in self.link_maps)

    @property
    def shown(self) -> bool:
        """Whether there is anything to judge. A screen may have no times, and still test hosts."""
        return bool(self.measures or self.probes or self.hosts.expected or self.soak)

    @property
    def deaths(self) -> list[Sequence[str]]:
        return _deaths(self.lost, self.soak)

    @property
    def failed_nodes(self) -> list[str]:
        return sorted({node for nodes in self.deaths for node in nodes})

    @property
    def exit_status(self) -> int:
        holds = (
            self.shown
            and all(check.holds for check in self.checks)
            and all(check.holds for check in self.run_checks)
            and not (self.soak and not self.soak.right_and_complete)
            and not any(point.fails for point in self.unjudged)
            and not (self.unshown or self.hosts.outliers or self.hosts.untested or self.links)
            and not (self.strict and self.in_part)
        )
        return 0 if holds else 1


def accept(run: Run, limits: Limits | None = None, strict: bool = False) -> Acceptance:
    """Without limits, it checks only that the run is complete and right, and no host slow.

    If `strict`, a skipped point or launch fails it too, as does a sweep that was cut down.
    """
    limits = limits or Limits()
    measures, probes = measure(series_of(run)), _probe_measures(run)
    findings = list(apply_rules(limits.limits, [*measures, *probes], untimed_of(run)))
    maps = link_maps(run.records, limits.link_tolerance)
    blamed = blame(run)
    soak = soak_of(run, blamed, limits.soak)
    lost = [record for record in run.lost_attempts if not record.soaked]
    return Acceptance(
        measures=measures,
        checks=[finding for finding in findings if isinstance(finding, Check)],
        unshown=[finding for finding in findings if isinstance(finding, Unshown)],
        unjudged=_unjudged(run, soak),
        hosts=screen(run, limits.host_tolerance),
        blame=blamed,
        soak=soak,
        run_checks=_run_checks(limits, lost, soak),
        probes=probes,
        lost=lost,
        shortfall=_shortfall(run),
        strict=strict,
        links=[link for net in maps for link in slow_links(net)],
        rate=headline_rate(run, measures),
        link_maps=maps,
        cuts=run.cuts,
        unchecked=len(run.in_state("unchecked")),
    )


def _unjudged(run: Run, soak: Soak | None) -> list[Unjudged]:
    """A soak's own verdict judges its intervals, since a limit may allow some to fail."""
    unstarted = {
        r.planned_point for r in run.records if r.soak and r.status in BAD and not r.soaked
    }
    lacks = ("missing", "skipped") if soak and not soak.complete else ()
    return [
        each
        for each in unjudged_of(run)
        if not each.point.soak or each.point in unstarted or each.status in lacks
    ]


def _deaths(lost: list[Record], soak: Soak | None) -> list[Sequence[str]]:
    """The nodes of each failure, which are none if the scheduler did not say."""
    soaked = [each.hosts for each in (soak.incidents if soak else ()) if each.kind == "dead node"]
    return [*(record.failed_nodes or () for record in lost), *soaked]


def _run_checks(limits: Limits, lost: list[Record], soak: Soak | None) -> list[RunCheck]:
    unshown = [RunCheck(name, limit, None) for name, limit in limits.soak if limit is not None]
    checks = soak.checks if soak else unshown
    if limits.max_failed_nodes is not None:
        failed = {node for nodes in _deaths(lost, soak) for node in nodes or ["an unknown node"]}
        checks.append(RunCheck("max_failed_nodes", limits.max_failed_nodes, len(failed)))
    return checks


def _probe_measures(run: Run) -> list[ProbeMeasures]:
    """A probe on several nodes is there for the network, so its limits are for that path alone."""
    series = probe_series_of(run)
    across = [each for each in series if each.curve and each.curve.where == "across nodes"]
    crossing = {(each.point, each.origin, each.machine) for each in across}
    inside = [each for each in series if (each.point, each.origin, each.machine) not in crossing]
    return [found for each in (*across, *inside) if (found := measure_probe(each))]


def _shortfall(run: Run) -> Shortfall | None:
    def size(point: Point) -> tuple[int, int]:
        return point.ranks, point.items_per_rank * point.item_bytes

    ran = run.in_state("verified", "unchecked")
    skipped = [each.point for each in run.in_state("skipped")]
    if not (lacking := skipped or [each.point for each in ran if each.reason]):
        return None
    largest = max((each.point for each in ran), key=size, default=None)
    return Shortfall(largest, max(lacking, key=size), bool(skipped))
