"""The lease that makes one process the writer of a results folder.

A file lock may not reach other login nodes. So the writer keeps touching a file that names it, and
loses the folder once that stops. Each writer creates the file with the next number, which only one
can do, and removes the older ones, which tells their owners to stop.
"""

import errno
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tidesort.library.errors import InputError, TidesortError
from tidesort.schema.host import Process

_PREFIX = ".lease-"
_RENEW_S = 1
_EXPIRY_S = 15
_CLOCKS_DIFFER_S = 600  # At most, between this host and the file server.


class LeaseLost(TidesortError):
    """Another process has taken the folder, and with it the jobs."""


@contextmanager
def unless_missing() -> Iterator[None]:
    """Leaves its block if a file is gone. NFS says ESTALE of one that another host has removed."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ESTALE):
            raise


def _remove(file: Path) -> None:
    with unless_missing():
        file.unlink()


class Lease:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._owner = file.read_bytes()

    def is_held(self) -> bool:
        """Numbers start again once a folder has no lease, so the file must still name us."""
        with unless_missing():
            return self._file.read_bytes() == self._owner
        return False

    def check(self) -> None:
        if not self.is_held():
            raise LeaseLost(f"another run has taken over {self._file.parent}")

    def renew_until(self, released: threading.Event) -> None:
        while not released.wait(_RENEW_S):
            with suppress(OSError):
                os.utime(self._file)


def _leases(folder: Path) -> dict[int, Path]:
    numbered = ((file.name.removeprefix(_PREFIX), file) for file in folder.glob(f"{_PREFIX}*"))
    return {int(number): file for number, file in numbered if number.isdigit()}


def _renewed(file: Path) -> float:
    with file.open("rb") as stream:  # Opening it makes NFS ask the server.
        return os.fstat(stream.fileno()).st_mtime


def _holder(file: Path) -> Process | None:
    """For a process on another host, this waits until the lease is renewed or expires."""
    with unless_missing():
        first, watched = _renewed(file), time.monotonic()
        while True:
            with suppress(ValueError):  # The file is empty for a moment.
                process = Process.model_validate_json(file.read_bytes())
                if (alive := process.is_alive()) is not None:
                    return process if alive else None
                if _renewed(file) != first:
                    return process
            if time.monotonic() - watched > _EXPIRY_S or time.time() - first > _CLOCKS_DIFFER_S:
                break
            time.sleep(0.2)
    return None


def holder(folder: Path) -> Process | None:
    """The live process that writes the folder, if any."""
    leases = _leases(folder)
    return _holder(leases[max(leases)]) if leases else None


@contextmanager
def leased(folder: Path, wait_s: float) -> Iterator[Lease]:
    """Raises `InputError` if another process still holds the folder after `wait_s`."""
    lease = Lease(file := _acquire(folder, time.monotonic() + wait_s))
    released = threading.Event()
    threading.Thread(target=lease.renew_until, args=[released], daemon=True).start()
    try:
        yield lease
    finally:
        released.set()
        if lease.is_held():
            _remove(file)


def _acquire(folder: Path, deadline: float) -> Path:
    while True:
        older = _leases(folder)
        if older and (other := _holder(older[max(older)])):
            if time.monotonic() > deadline:
                raise InputError(
                    f"another run is writing {folder}: process {other.pid} on {other.host}. "
                    "Wait, change --out, or end it with tidesort cancel"
                )
            time.sleep(0.2)
            continue
        file = folder / f"{_PREFIX}{max(older, default=0) + 1}"
        with suppress(FileExistsError):
            with file.open("x", encoding="utf-8") as stream:
                stream.write(Process.of(os.getpid()).model_dump_json())
            # While we watched an old lease, others may have come and gone.
            if _leases(folder).keys() <= {*older, max(older, default=0) + 1}:
                for each in older.values():
                    _remove(each)
                return file
            _remove(file)
