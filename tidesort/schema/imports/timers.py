"""Upstream MP-sort's timers, and the record that one run's timers make."""

import hashlib
import json
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from tidesort.schema.plausibility import impossible
from tidesort.schema.records import Phase, Record

PROGRAM = "MP-sort"


class Timer(NamedTuple):
    name: str  # in a log
    column: str  # in a CSV
    phase: Phase


TIMERS = (
    Timer("FirstSort", "first_sort_s", "local_sort"),
    Timer("PmaxPmin", "key_range_s", "splitters"),
    Timer("findP", "find_splitters_s", "splitters"),
    Timer("LayDistr", "layout_distribute_s", "layout"),
    Timer("LaySolve", "layout_solve_s", "layout"),
    Timer("Exchange", "exchange_s", "exchange"),
    Timer("SecondSort", "second_sort_s", "finish"),
)


def imported_record(
    total: float, timers: Mapping[Phase, list[float]], fields: Mapping[str, Any]
) -> Record:
    """A record of one sort that nobody here verified. Raises `ValueError`, naming the field.

    Its launch id comes from its numbers alone, so a run is known again in any file or format.
    """
    phases = {phase: float(f"{math.fsum(times):.12g}") for phase, times in timers.items()}
    numbers = [fields.get("ranks"), fields.get("items_per_rank"), total, sorted(phases.items())]
    defaults: dict[str, Any] = {
        "backend": "paper",
        "origin": "measured",
        "status": "unchecked",
        "machine": "imported",
        "launch": hashlib.sha256(json.dumps(numbers).encode()).hexdigest()[:16],
        "environment": {} if "backend" in fields else {"program": PROGRAM},
    }
    if not math.isnan(total):
        defaults |= {"first_s": total, "total_s": [total]}
        defaults["phases_s"] = {phase: [time] for phase, time in phases.items()}
    try:
        record = Record.model_validate(defaults | dict(fields))
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{first['loc'][0]} is {first['input']!r:.40}: {first['msg']}") from error
    if problem := impossible(record):
        raise ValueError(problem)
    return record
