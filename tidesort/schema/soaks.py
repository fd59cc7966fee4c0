"""What a soak adds to its record: one interval on one set of nodes, or a launch that was lost."""

from functools import lru_cache
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, NonNegativeInt, field_validator

from tidesort.schema import hostlists

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
FailureKind = Literal["crash", "hang", "dead node"]


class SortTimes(BaseModel):
    """The seconds of an interval's right sorts, with their checks."""

    model_config = ConfigDict(frozen=True)

    min: Seconds
    median: Seconds
    max: Seconds


class Failure(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    kind: FailureKind
    time: AwareDatetime
    hosts: list[str] = []  # The hosts at fault, as far as they are known.


class Interval(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    index: NonNegativeInt = 0  # Among the intervals of its point in its launch.
    start: AwareDatetime
    seconds: Seconds  # The time for which each of its hosts was tested.
    hosts: str  # All of them, as a Slurm host list.
    sorts: NonNegativeInt = 0  # The wrong ones too.
    wrong_sorts: NonNegativeInt = 0
    bytes_verified: NonNegativeInt = 0  # The items of the right sorts, over all ranks.
    sort_s: SortTimes | None = None
    failure: Failure | None = None  # Why the launch was lost. The record's status is `failed`.

    @property
    def names(self) -> tuple[str, ...]:
        return sorted_names(self.hosts)

    @field_validator("hosts")
    @classmethod
    def _is_a_host_list(cls, hosts: str) -> str:
        sorted_names(hosts)
        return hosts


@lru_cache(maxsize=2**14)
def sorted_names(hosts: str) -> tuple[str, ...]:
    """A long soak has the same few lists in many records, and expanding one is slow."""
    return tuple(sorted(hostlists.expand(hosts)))
