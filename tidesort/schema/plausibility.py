"""Values that no launch can have given. A verdict on them would mean nothing, so readers refuse."""

from tidesort.schema.records import Record

# No launch lasts a year, and no rank sorts 100 TB in a second. A model may be asked about any
# machine, so its times need only leave room for their ratios.
LONGEST_S = 365 * 86400
FASTEST_BYTES_PER_S = 1e14
LARGEST_VALUE = 1e30
FEWEST_TIMED_ITEMS = 100  # A smaller sort may end within one tick of a coarse clock.


def impossible(record: Record) -> str | None:
    """The field that cannot be true, and why."""
    size = record.items_per_rank * record.item_bytes
    if max(size, record.ranks, record.nodes or 0) > LARGEST_VALUE:
        return "no machine has so many nodes, ranks or items"
    real = record.origin in ("measured", "published")
    least = size / FASTEST_BYTES_PER_S if real else 1 / LARGEST_VALUE
    if record.items_per_rank < FEWEST_TIMED_ITEMS or record.status not in ("verified", "unchecked"):
        least = 0
    for name, times, shortest in (
        ("total_s", record.total_s, least),
        ("first_s", [] if record.first_s is None else [record.first_s], least),
        ("phases_s", [time for each in record.phases_s.values() for time in each], 0),
        ("first_phases_s", record.first_phases_s.values(), 0),
    ):
        for time in times:
            if not shortest <= time <= (LONGEST_S if real else LARGEST_VALUE):
                return f"{name}: no such sort takes {time:g} seconds"
    for sample in record.samples or ():
        repeated_time = real and record.unit == "us" and sample.buffer == "reused"
        if sample.value > LARGEST_VALUE or (repeated_time and not sample.value):
            return f"samples: no probe measures {sample.value:g} {record.unit}"
    return None
