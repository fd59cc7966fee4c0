"""A sweep: the points to run, as products of lists."""

import re
from collections.abc import Iterable
from itertools import product
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from tidesort.library import resources
from tidesort.library.structures import MAX_LEVELS, MAX_THREADS
from tidesort.schema import yamlfile
from tidesort.schema.catalogue import BACKENDS, PROBES, Backend, Probe
from tidesort.schema.counts import Count, parse_count, parse_percentage
from tidesort.schema.records import INPUTS, Binding, Input
from tidesort.schema.sites import Line
from tidesort.schema.units import Duration, Words, parse_duration
from tidesort.schema.yamlfile import FileModel

BUILTIN = resources.CHECKS / "sweeps"
MAX_REPEATS = 10_000
MAX_LAUNCHES = 1000
MAX_RANKS = 2**31 - 1
MAX_ITEM_BYTES = 2**20
MAX_LINK_RANKS = 16
MAX_SOAK_DAYS = 100


def parse_shape(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9}) ?/ ?(\d{1,9})", text)
    if not match:
        raise ValueError(f"{text[:40]!r} is not a shape. Write item bytes/key bytes, like 40/16")
    item, key = int(match[1]), int(match[2])
    if key not in range(8, 257, 8):
        raise ValueError(f"key bytes must be a multiple of 8 from 8 to 256, not {key}")
    if not key <= item <= MAX_ITEM_BYTES:
        raise ValueError(f"item bytes must be from the key's {key} to {MAX_ITEM_BYTES}, not {item}")
    return item, key


def _or_all(names: Iterable[str]) -> BeforeValidator:
    return BeforeValidator(lambda words: list(names) if words == ["all"] else words)


def _shape(text: str) -> str:
    return "{}/{}".format(*parse_shape(text))


def count_or_auto(value: object, most: int) -> int | Literal["auto"]:
    if value == "auto":
        return "auto"
    if not 1 <= (count := parse_count(value)) <= most:
        raise ValueError(f"must be auto, or 1 to {most:,}, not {value}")
    return count


def soak_duration(value: str) -> str:
    if not 1 <= parse_duration(value) <= MAX_SOAK_DAYS * 86400:
        raise ValueError(f"must be from 1s to {MAX_SOAK_DAYS}d, not {value}. Write it like 8h")
    return value


def _percentage(value: object) -> str | None:
    if not isinstance(value, str) or "%" not in value:
        return None
    parse_percentage(value)
    return "".join(value.split())


def _nodes(value: object) -> int | str:
    return "max" if value == "max" else _percentage(value) or count_or_auto(value, MAX_RANKS)


Scale = Annotated[int | str, PlainValidator(lambda v: count_or_auto(v, MAX_RANKS))]
Nodes = Annotated[int | str, PlainValidator(_nodes)]
Items = Annotated[int | str, PlainValidator(lambda v: _percentage(v) or parse_count(v))]
Levels = Annotated[int | str, PlainValidator(lambda v: count_or_auto(v, MAX_LEVELS))]
Threads = Annotated[Count, Field(ge=1, le=MAX_THREADS)]
Some = Field(min_length=1)


class SubSweep(FileModel):
    """An entry of `groups`. Its points are all the combinations of its lists."""

    backends: Annotated[list[Backend], Some, _or_all(BACKENDS), Words] = ["mpi"]
    ranks: Annotated[list[Scale], Some, Words] = []
    nodes: Annotated[list[Nodes], Some, Words] = []
    ranks_per_node: Annotated[list[Annotated[Count, Field(ge=1)]], Some, Words] = []
    binding: Annotated[list[Binding], Some, Words] = []
    items: Annotated[list[Items], Some, Words] = []
    total_items: Annotated[list[Count], Some, Words] = []
    shapes: Annotated[list[Annotated[str, AfterValidator(_shape)]], Some, Words] = ["8/8"]
    inputs: Annotated[list[Input], Some, _or_all(INPUTS), Words] = ["uniform"]
    levels: Annotated[list[Levels], Some, Words] = ["auto"]
    combine: Annotated[list[Literal["auto", "on", "off"]], Some, Words] = ["auto"]
    threads: Annotated[list[Threads], Some, Words] = [1]
    seeds: Annotated[list[Count], Some, Words] = [1]
    probes: Annotated[list[Probe], Some, _or_all(PROBES), Words] = []
    link_ranks: Annotated[Count, Field(ge=1, le=MAX_LINK_RANKS)] = 1  # On each node, for `links`.
    balance: bool = False
    checked: bool = False
    once: bool = False  # One launch, whatever `launches` says.

    @model_validator(mode="after")
    def _one_of_each_pair(self) -> "SubSweep":
        for first, second in _ALTERNATIVES:
            if getattr(self, first) and getattr(self, second):
                raise ValueError(f"give {first} or {second}, not both")
        return self


_ALTERNATIVES = (("ranks", "nodes"), ("items", "total_items"))


class Sweep(SubSweep):
    format: Literal[1] = 1
    name: Line = "sweep"
    groups: list[SubSweep] = []
    repeats: Annotated[Count, Field(ge=1, le=MAX_REPEATS)] = 5
    launches: Annotated[Count, Field(ge=1, le=MAX_LAUNCHES)] = 1
    timeout: Duration | None = None
    budget: float | None = Field(default=None, gt=0)
    reserve_largest: bool = False
    max_wait: Duration | None = None
    screen: bool = False
    stop_at_wrong: bool = False
    message_sizes: bool = False
    trace: bool = False
    # With it the sweep is a soak: a screen whose sorts go on until each node has had this time.
    duration: Annotated[Duration, BeforeValidator(soak_duration)] | None = None

    @model_validator(mode="after")
    def _can_soak(self) -> "Sweep":
        if not self.duration:
            return self
        backends = [name for sub in self.subsweeps() if not sub.probes for name in sub.backends]
        if not backends or not all(BACKENDS[name].tuned for name in backends):
            raise ValueError(
                "duration makes a soak, which sorts with mpi or shmem and no other backend. "
                "Use the sweep soak, or change backends"
            )
        if self.launches > 1:
            raise ValueError("a soak takes as many launches as its duration needs. Remove launches")
        if self.trace or any(sub.balance for sub in self.subsweeps()):
            raise ValueError("a soak takes neither trace nor balance. Remove them, or duration")
        object.__setattr__(self, "screen", True)
        return self

    @model_validator(mode="after")
    def _has_sizes(self) -> "Sweep":
        for sub, (first, second) in product(self.subsweeps(), _ALTERNATIVES):
            sized = getattr(sub, first) or getattr(sub, second)
            has_default = first == "items" if sub.probes else self.duration
            if not sized and not has_default:
                raise ValueError(
                    f"the sweep needs {first} or {second}. Add one of these fields, at the top or "
                    "in every entry of groups"
                )
        for sub in self.subsweeps():
            tuned = all(BACKENDS[backend].tuned for backend in sub.backends)
            if sub.probes and (not tuned or 1 in sub.ranks):
                raise ValueError("probes take the backends mpi and shmem, and 2 ranks or more")
            if sub.checked and not tuned:
                raise ValueError("checked takes the backends mpi and shmem")
            if sub.balance and "ragged" in sub.inputs:
                raise ValueError("balance sets each rank's share, so it cannot take ragged")
        return self

    def subsweeps(self) -> list[SubSweep]:
        """The entries of `groups`. What one leaves out is taken from the top of the file."""
        filled: list[SubSweep] = []
        for sub in self.groups or [SubSweep()]:
            own = {name: getattr(sub, name) for name in sub.model_fields_set}
            replaced = [name for pair in _ALTERNATIVES if own.keys() & pair for name in pair]
            filled.append(self.model_copy(update={name: [] for name in replaced} | own))
        return filled


def load_sweep(name: str) -> Sweep:
    return yamlfile.load_named(name, BUILTIN, Sweep)
