"""This host: its processes, and the cores and memory that are a site's defaults."""

import os
import socket
from pathlib import Path

from pydantic import BaseModel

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
        return path.read_text("utf-8", "replace").strip()
    except OSError:
        return ""


class Process(BaseModel):
    """A process, named so that no other can be taken for it, here or on another host."""

    host: str
    pid: int
    system: str  # It changes with each boot, and differs in a container.
    started: str

    @classmethod
    def of(cls, pid: int) -> "Process":
        boot = _read(Path("/proc/sys/kernel/random/boot_id"))
        system = f"{boot} {Path('/proc/self/ns/pid').readlink()}"
        fields = _read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
        started = fields[19] if fields and fields[0] != "Z" else ""
        return cls(host=socket.gethostname(), pid=pid, system=system, started=started)

    def is_alive(self) -> bool | None:
        """None where it cannot be seen from here."""
        now = Process.of(self.pid)
        if (now.host, now.system) != (self.host, self.system):
            return None
        return bool(now.started) and now.started == self.started
