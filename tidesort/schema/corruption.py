"""Where data changed, as a checked sort, a soak or a probe saw it."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, NonNegativeInt, PositiveInt


class Place(BaseModel):
    """The memory of `host`, or a transfer from `host` to `to_host`, which may be the same."""

    model_config = ConfigDict(frozen=True, extra="allow")

    where: Literal["memory", "transfer"]
    host: str
    to_host: str | None = None

    @property
    def hosts(self) -> tuple[str, ...]:
        """The one host that this names at once, or the two ends of a transfer."""
        return tuple(dict.fromkeys((self.host, self.to_host or self.host)))


class Event(Place):
    """A check that failed. A sort stops there, so no event is about data that was bad before."""

    rank: NonNegativeInt
    to_rank: NonNegativeInt | None = None
    time: AwareDatetime
    seed: NonNegativeInt  # Of the sort, so in a soak it differs from the point's.


class EventCount(Place):
    events: PositiveInt


class Corruption(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    events: list[Event]  # Only the first few.
    counts: list[EventCount]  # All of them, those in `events` too.
