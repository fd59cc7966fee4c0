"""The cores and memory that this process may use here, which are a site's defaults."""

import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


def cores() -> int:
    """Physical cores: ranks on two hardware threads of one core would share its time."""
    siblings = {
        _read(Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")) or cpu
        for cpu in os.sched_getaffinity(0)
    }
    quotas = [text.split() for text in _cgroup_values("cpu.max") if not text.startswith("max")]
    return max(1, min([len(siblings), *(int(quota) // int(period) for quota, period in quotas)]))


def memory() -> int:
    caps = _cgroup_values("memory.max") + _cgroup_values("memory/memory.limit_in_bytes")
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *(int(cap) for cap in caps if cap.isdigit())])


def _cgroup_values(name: str) -> list[str]:
    """A setting of our control group, and of each group above it."""
    group = Path(_read(Path("/proc/self/cgroup")).rpartition("0::/")[2])
    return [text for each in (group, *group.parents) if (text := _read(_CGROUP / each / name))]


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8").strip()
    except OSError:
        return ""
