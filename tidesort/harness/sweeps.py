"""A sweep: the points to run, as products of lists."""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from tidesort import resources, yamlfile
from tidesort.counts import Count, parse_count
from tidesort.errors import InputError
from tidesort.harness import limits
from tidesort.harness.sites import Line, Site
from tidesort.harness.units import Duration, Words
from tidesort.records import Backend, Binding, Input, Point, Probe
from tidesort.yamlfile import FileModel

BUILTIN = resources.CHECKS / "sweeps"
MAX_LAUNCHED_POINTS = 50_000


def parse_shape(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9}) ?/ ?(\d{1,9})", text)
    if not match:
        raise ValueError(f"{text[:40]!r} is not a shape. Write item bytes/key bytes, like 40/16")
    limits.check_shape(int(match[1]), int(match[2]))
    return int(match[1]), int(match[2])


def _shape(text: str) -> str:
    return "{}/{}".format(*parse_shape(text))


def count_or_auto(value: object, most: int) -> int | Literal["auto"]:
    if value == "auto":
        return "auto"
    if not 1 <= (count := parse_count(value)) <= most:
        raise ValueError(f"must be auto, or 1 to {most:,}, not {value}")
    return count


Scale = Annotated[int | str, PlainValidator(lambda v: count_or_auto(v, limits.MAX_RANKS))]
Levels = Annotated[int | str, PlainValidator(lambda v: count_or_auto(v, limits.MAX_LEVELS))]
Threads = Annotated[Count, Field(ge=1, le=limits.MAX_THREADS)]
Some = Field(min_length=1)


class Group(FileModel):
    """Each field is a list, and the points are all their combinations."""

    backends: Annotated[list[Backend], Some, Words] = ["mpi"]
    ranks: Annotated[list[Scale], Some, Words] = []
    nodes: Annotated[list[Scale], Some, Words] = []
    ranks_per_node: Annotated[list[Annotated[Count, Field(ge=1)]], Some, Words] = []
    binding: Annotated[list[Binding], Some, Words] = []
    items: Annotated[list[Count], Some, Words] = []
    total_items: Annotated[list[Count], Some, Words] = []
    shapes: Annotated[list[Annotated[str, AfterValidator(_shape)]], Some, Words] = ["8/8"]
    inputs: Annotated[list[Input], Some, Words] = ["uniform"]
    levels: Annotated[list[Levels], Some, Words] = ["auto"]
    threads: Annotated[list[Threads], Some, Words] = [1]
    seeds: Annotated[list[Count], Some, Words] = [1]
    probes: Annotated[list[Probe], Some, Words] = []
    balance: bool = False
    once: bool = False  # One launch, whatever `launches` says.

    @model_validator(mode="after")
    def _one_of_each_pair(self) -> "Group":
        for first, second in _ALTERNATIVES:
            if getattr(self, first) and getattr(self, second):
                raise ValueError(f"give {first} or {second}, not both")
        return self


_ALTERNATIVES = (("ranks", "nodes"), ("items", "total_items"))


class Sweep(Group):
    format: Literal[1] = 1
    name: Line = "sweep"
    groups: list[Group] = []
    repeats: Annotated[Count, Field(ge=1, le=limits.MAX_REPEATS)] = 5
    launches: Annotated[Count, Field(ge=1, le=1000)] = 1
    timeout: Duration | None = None
    budget: float | None = Field(default=None, gt=0)
    max_wait: Duration | None = None
    screen: bool = False
    stop_at_wrong: bool = False
    message_sizes: bool = False
    trace: bool = False

    @model_validator(mode="after")
    def _has_sizes(self) -> "Sweep":
        for group, (first, second) in product(self._filled_groups(), _ALTERNATIVES):
            sized = getattr(group, first) or getattr(group, second)
            if not sized and not (group.probes and first == "items"):
                raise ValueError(f"needs {first} or {second}, at the top or in every group")
        for group in self._filled_groups():
            if group.probes and (set(group.backends) & set(limits.BASELINES) or 1 in group.ranks):
                raise ValueError("probes take the backends mpi and shmem, and 2 ranks or more")
            if group.balance and "ragged" in group.inputs:
                raise ValueError("balance sets each rank's share, so it cannot take ragged")
        return self

    def _filled_groups(self) -> list[Group]:
        """The groups, with what they leave out taken from the top of the file."""
        filled: list[Group] = []
        for group in self.groups or [Group()]:
            own = {name: getattr(group, name) for name in group.model_fields_set}
            replaced = [name for pair in _ALTERNATIVES if own.keys() & pair for name in pair]
            filled.append(self.model_copy(update={name: [] for name in replaced} | own))
        return filled

    def points(self, site: Site) -> list[Point]:
        every = (point for group in self._filled_groups() for point in _points(group, site))
        most = MAX_LAUNCHED_POINTS // self.launches
        points = list(islice(every, most + 1))
        if len(points) > most:
            raise InputError(
                f"sweep {self.name!r} has over {MAX_LAUNCHED_POINTS:,} points, launches counted. "
                "Shorten its lists, or split it"
            )
        return list(dict.fromkeys(points))

    def launches_of(self, points: list[Point], site: Site) -> dict[Point, int]:
        """A point that is also in a group without `once` gets all its launches."""
        groups = self._filled_groups()
        once = {point for group in groups if group.once for point in _points(group, site)}
        if once:
            once -= {point for group in groups if not group.once for point in _points(group, site)}
        return {point: 1 if point in once else self.launches for point in points}


def _points(group: Group, site: Site) -> Iterator[Point]:
    return _probe_points(group, site) if group.probes else _sort_points(group, site)


def _probe_points(group: Group, site: Site) -> Iterator[Point]:
    """`auto` is two full nodes, or the one that there is."""
    unset = (None,)
    scales = group.nodes or group.ranks
    lists = product(group.backends, group.ranks_per_node or unset, group.binding or unset, scales)
    for backend, per_node, binding, scale in lists:
        node = per_node or site.cores_per_node
        if isinstance(scale, str):
            ranks = node * min(2, site.usable_nodes)
        else:
            ranks = scale * (node if group.nodes else 1)
        placed = {"ranks": max(2, ranks), "ranks_per_node": per_node, "binding": binding}
        for probe in group.probes:
            # OpenSHMEM has no accumulate, and only a sweep that asks for no other is told so.
            if (backend, probe) != ("shmem", "accumulate") or len(group.backends) == 1:
                fields = {"backend": backend, "items_per_rank": 0, "probe": probe}
                yield Point.model_validate(fields | placed)


def _sort_points(group: Group, site: Site) -> Iterator[Point]:
    sizes = group.items or group.total_items
    unset = (None,)
    placements = product(group.threads, group.ranks_per_node or unset, group.binding or unset)
    for backend, (threads, per_node, binding) in (
        (backend, placement) for placement in placements for backend in group.backends
    ):
        # The baselines have one level and one thread, so they run once beside the others' lists.
        baseline = backend in limits.BASELINES
        threads = 1 if baseline else threads
        counts = _rank_counts(group, site, per_node or max(1, site.cores_per_node // threads))
        levels = ["auto"] if baseline else group.levels
        lists = product(counts, sizes, group.shapes, group.inputs, levels, group.seeds)
        for ranks, size, shape, input_, level, seed in lists:
            item_bytes, key_bytes = parse_shape(shape)
            yield Point(
                backend=backend,
                levels=level,
                threads=threads,
                ranks=ranks,
                items_per_rank=size if group.items else size // ranks,
                item_bytes=item_bytes,
                key_bytes=key_bytes,
                input=input_,
                seed=seed,
                ranks_per_node=per_node,
                binding=binding,
                balance=group.balance or None,
            )


def _rank_counts(group: Group, site: Site, per_node: int) -> list[int]:
    """`auto` is the powers of two that the site holds; for nodes, the whole site too."""
    unit = per_node if group.nodes else 1
    most = site.usable_nodes * per_node // unit
    auto = [2**power for power in range(most.bit_length())] + ([most] if group.nodes else [])
    scales = group.nodes or group.ranks
    return [unit * n for scale in scales for n in (auto if isinstance(scale, str) else [scale])]


def load_sweep(name: str) -> Sweep:
    path = yamlfile.find(name, BUILTIN, "sweep")
    sweep = yamlfile.load(path, Sweep)
    named = "name" in sweep.model_fields_set
    return sweep if named else sweep.model_copy(update={"name": path.stem})
