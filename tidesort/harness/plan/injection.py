"""Which points a planted fault can change."""

from tidesort.library.errors import InputError
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.faults import Fault
from tidesort.schema.records import Point, Record


def obstacle(fault: Fault, point: Point) -> str | None:
    """Why the fault cannot change this point. The driver finds reasons that depend on the data."""
    if point.probe:
        return None if fault.kind == "payload" else "a probe takes only payload"
    if fault.rank >= point.ranks:
        return f"it has no rank {fault.rank}"
    if fault.kind == "slow":
        return None
    if fault.kind == "flip" and not BACKENDS[point.backend].tuned:
        return "flip takes the backends mpi and shmem"
    if fault.where in ("send", "receive") and point.ranks == 1:
        return "a lone rank transfers nothing"
    if fault.kind in ("payload", "unstable") and point.item_bytes == point.key_bytes:
        return "bare keys have no payload"
    if fault.kind not in ("crash", "hang") and point.items_per_rank == 0:
        return "it has no items"
    return None


def require_a_target(fault: Fault | None, points: list[Point]) -> None:
    """Refuses a fault that would change nothing, since the run would then pass."""
    if fault and all(obstacle(fault, point) for point in points):
        raise InputError(
            f"--inject {fault} can change no point. The driver cannot inject it into "
            f"{points[0].label()}: {obstacle(fault, points[0])}. Choose another fault or point"
        )


def was_harmless(record: Record) -> bool:
    return record.status == "skipped" and (record.reason or "").startswith("cannot inject")
