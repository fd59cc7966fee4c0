"""The settings of a sweep or a site that a plan changes or ignores, each in a sentence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tidesort.harness.plan.jobs import Job, Trial, place
from tidesort.schema.catalogue import BACKENDS, PROBES
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import SubSweep, Sweep
from tidesort.schema.wording import format_duration, listing, plural

_TUNING = ("levels", "combine", "threads")
_OF_SORTS = ("items", "total_items", "shapes", "inputs", "balance", *_TUNING)
_OF_CMAKE = ("compiler", "mpi_compiler", "shmem_compiler", "cmake_options")
_OF_A_QUEUE = ("account", "partition", "partitions", "qos", "reservation", "constraint")


def adjustments(sweep: Sweep, site: Site, queued: bool, jobs: Sequence[Job]) -> list[str]:
    changed = defaultdict(set)
    fewest = min((t.repeats for job in jobs for t in job.trials if not t.point.soak), default=0)
    for job in jobs:
        for trial in job.trials:
            for change in _of_trial(trial, job, sweep, site, fewest):
                changed[change].add(trial.point)
    notes = [f"For {plural(len(points), 'point')}, {change}." for change, points in changed.items()]
    notes += [note for sub in sweep.subsweeps() for note in _of_lists(sub, jobs)]
    return list(dict.fromkeys([*notes, *_of_settings(sweep, site, queued)]))


def _of_trial(trial: Trial, job: Job, sweep: Sweep, site: Site, fewest: int) -> Iterator[str]:
    point, placed = trial.point, place(trial.point, site)
    if trial.repeats < sweep.repeats and not point.soak:
        why = "simulated times do not vary" if site.simulate else "a point gets about 2 minutes"
        yield f"repeats is lowered from {sweep.repeats:,} to as few as {fewest:,}, since {why}"
    elif trial.repeats > sweep.repeats:
        yield f"repeats is raised to {trial.repeats}, since balance first measures the speeds"
    if placed.ranks_per_node < (point.ranks_per_node or 0):
        yield "ranks_per_node is lowered, since there are too few ranks to fill a node"
    if (point.binding or site.binding) != placed.binding:
        yield f"binding is {placed.binding}, since the ranks outnumber the cores"
    if sweep.timeout and sweep.timeout > job.time_limit_s:
        yield f"timeout is cut short by max_time, {format_duration(job.time_limit_s)}"
    if sweep.trace and not trial.trace:
        yield "trace is ignored, since a probe has no timeline"
    if sweep.message_sizes and not trial.message_sizes:
        yield "message_sizes is ignored, since only the backend paper counts them"


def _of_lists(sub: SubSweep, jobs: Sequence[Job]) -> Iterator[str]:
    if not sub.probes:
        baselines = [name for name in sub.backends if not BACKENDS[name].tuned]
        if baselines and (ignored := _given(sub, _TUNING)):
            yield f"{_ignored(ignored)} for {listing(baselines)}."
        ranks = {trial.point.ranks for job in jobs for trial in job.trials}
        if any(total % count for total in sub.total_items for count in ranks):
            yield "total_items is rounded down where the ranks do not divide it."
        launches = (each for job in jobs for each in job.steps or [job])
        most = max((len(each.hosts) for each in launches if each.trials[0].point.soak), default=0)
        if 0 < most < max((n for n in sub.nodes if isinstance(n, int)), default=0):
            yield f"The soak's sets have at most {plural(most, 'node')}, fewer than nodes asks."
        return
    pairing = [name for name in sub.probes if PROBES[name].per_node]
    if ignored := _given(sub, _OF_SORTS if pairing else (*_OF_SORTS, "seeds")):
        yield f"{_ignored(ignored)} for probes."
    for name in pairing:
        planned = [t.point for job in jobs for t in job.trials if t.point.probe == name]
        if planned and sub.ranks_per_node not in ([], [sub.link_ranks]):
            yield f"ranks_per_node is ignored for {name}, which takes link_ranks instead."
        if not planned and len(sub.probes) > 1:
            yield f"{name} is left out of the plan. It needs 2 nodes or more."
        most = max((point.ranks // (point.ranks_per_node or 1) for point in planned), default=0)
        if 0 < most < max((n for n in sub.nodes if isinstance(n, int)), default=0):
            yield f"{name} runs on at most {most:,} nodes at once, which is fewer than nodes asks."
    for backend in sub.backends:
        lacking = [p for p in sub.probes if BACKENDS[backend].transport not in PROBES[p].transports]
        if lacking and len(sub.backends) > 1:
            yield f"{backend} has no probe {listing(lacking)}, so those points are left out."


def _of_settings(sweep: Sweep, site: Site, queued: bool) -> Iterator[str]:
    if sweep.duration and "repeats" in sweep.model_fields_set:
        yield "repeats is ignored for a soak's sorts, which go on for the duration."
    if sweep.reserve_largest and sweep.budget is None:
        yield "reserve_largest is ignored without a budget."
    if site.scheduler != "local" and not queued:
        names = (*_OF_A_QUEUE, "scheduler_options")
        if ignored := _given(site, names if sweep.screen else (*names, "nodelist", "exclude")):
            yield f"{_ignored(ignored)} inside an allocation."
    if site.made_by != "cmake" and (ignored := _given(site, _OF_CMAKE)):
        yield f"{_ignored(ignored)}, since the programs come from {site.made_by}."


def _given(file: SubSweep | Site, names: Iterable[str]) -> list[str]:
    """Those of the fields that differ from their defaults."""
    fields = type(file).model_fields
    return [name for name in names if getattr(file, name) != fields[name].default]


def _ignored(names: Sequence[str]) -> str:
    return f"{listing(names)} {'is' if len(names) == 1 else 'are'} ignored"
