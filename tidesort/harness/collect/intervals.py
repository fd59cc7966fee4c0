"""The record of the interval in which a soak lost a launch."""

from datetime import datetime, timezone
from typing import Any

from tidesort.schema.soaks import FailureKind


def lost_interval(
    printed: dict[str, Any], loss: dict[str, Any], kind: FailureKind, time: float, index: int | None
) -> dict[str, Any]:
    """What the driver had `printed` of the interval stands, so a crash hides no wrong result.

    Without that, none of the interval's time counts as tested.
    """
    when = datetime.fromtimestamp(int(time), timezone.utc)
    so_far = printed.get("soaked") or {"index": index or 0, "start": when, "seconds": 0}
    failure = {"kind": kind, "time": when, "hosts": loss.get("failed_nodes") or []}
    if printed.get("status") == "wrong":
        loss = {"reason": f"{printed.get('reason')}. Then {loss['reason']}"}
    return printed | loss | {"soaked": so_far | {"failure": failure}}
