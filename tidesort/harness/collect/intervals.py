"""The record of the interval in which a soak lost a launch."""

from datetime import datetime, timezone
from typing import Any

from tidesort.harness.plan.jobs import Job
from tidesort.schema.hostlists import fold
from tidesort.schema.soaks import FailureKind


def lost_interval(
    job: Job,
    index: int,
    printed: dict[str, Any],
    loss: dict[str, Any],
    kind: FailureKind,
    time: float,
) -> dict[str, Any]:
    """What the driver had `printed` of the interval stands, so a crash hides no wrong result.

    Without that, none of the interval's time counts as tested.
    """
    when = datetime.fromtimestamp(int(time), timezone.utc)
    nothing = {"index": job.trials[index].interval, "start": when, "seconds": 0}
    so_far = printed.get("soaked") or nothing | {"hosts": fold(job.hosts)}
    # Any node of a set may be behind a crash or a hang.
    at_fault = loss.get("failed_nodes") or (job.hosts if len(job.hosts) == 1 else [])
    failure = {"kind": kind, "time": when, "hosts": at_fault}
    if printed.get("status") == "wrong":
        loss = {"reason": f"{printed.get('reason')}; then {loss['reason']}"}
    return printed | loss | {"soaked": so_far | {"failure": failure}}
