"""The library's context, through which every sort and order is called."""

import ctypes
import operator
import sys
import weakref
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import Any

from mpi4py import MPI

from . import loading
from .arrays import Array, item_bytes
from .stats import Stats, with_call
from .structures import MAX_LEVELS, MAX_THREADS, Network, NetworkStats, Options, error


@dataclass(frozen=True)
class Settings:
    """What changes the speed and the memory of a sort, and never its result."""

    threads: int = 1
    levels: int | None = None
    network: Network | None = None
    max_scratch: int | None = None

    def check(self) -> None:
        check_limit(self.max_scratch)
        _within("levels", 1 if self.levels is None else self.levels, MAX_LEVELS)
        _within("threads", self.threads, MAX_THREADS)
        if not isinstance(self.network, Network | None):
            raise TypeError(f"network must be an mpsort.Network, not {type(self.network).__name__}")


class Context:
    """Collective. It owns no communicator, so each rank may drop it at any time."""

    def __init__(self, comm: MPI.Intracomm, settings: Settings) -> None:
        self.api = loading.load(comm)
        self.comm = _private(comm)
        self.stats = Stats()  # Of its calls so far.
        self._handle = ctypes.c_void_p()
        options = Options(settings.levels or 0, settings.threads, borrow_communicator=True)
        if status := self.api.tidesort_create_fortran(self.comm.py2f(), options, self._handle):
            raise error(status, b"cannot start a sort on this communicator")
        weakref.finalize(self, self.api.tidesort_destroy, self._handle)
        if settings.network:
            self.api.tidesort_set_network(self._handle, ctypes.byref(settings.network))

    def limit(self, max_scratch: int | None, held: int) -> None:
        """Local. The limit of later calls. The binding holds `held` bytes of it during the next."""
        self.api.tidesort_set_max_scratch(self._handle, min(int(max_scratch or 0), sys.maxsize))
        self.api.tidesort_charge_binding(self._handle, held)

    def call(self, function: str, *arguments: Any) -> None:
        """Collective."""
        if status := getattr(self.api, function)(self._handle, *arguments):
            raise error(status, self.api.tidesort_message(self._handle))
        network = NetworkStats(ctypes.sizeof(NetworkStats))
        self.api.tidesort_last_network_stats(self._handle, network)
        self.stats = with_call(self.stats, self.api.tidesort_last_stats(self._handle), network)
        self.comm.Set_attr(_stats_keyval(), self.stats)


def stats_on(comm: MPI.Intracomm) -> Stats:
    """Local. Those of the context that made the last call on the caller's communicator."""
    private = comm.Get_attr(_keyval())
    stats = private.Get_attr(_stats_keyval()) if isinstance(private, MPI.Intracomm) else None
    return stats if isinstance(stats, Stats) else Stats()


def from_to(items: Array, out: Array) -> tuple[int, ...]:
    """Two contiguous arrays, as the library's functions take them."""
    return items.ctypes.data, len(items), out.ctypes.data, len(out), item_bytes(items)


def check_limit(max_scratch: object) -> None:
    if max_scratch is None:
        return
    fix = "such as 2**28, or None for no limit"
    if isinstance(max_scratch, bool) or not isinstance(max_scratch, Integral):
        raise TypeError(f"max_scratch must be a whole number of bytes, {fix}, not {max_scratch!r}")
    if int(max_scratch) < 1:
        raise ValueError(
            f"max_scratch must be a positive number of bytes, {fix}, not {max_scratch}"
        )


def _within(name: str, value: int, most: int) -> None:
    if not 1 <= operator.index(value) <= most:
        raise ValueError(f"{name} must be from 1 to {most}, not {value}")


def _private(comm: MPI.Intracomm) -> MPI.Intracomm:
    """Collective. A duplicate that keeps our messages from the caller's, and is freed with it."""
    if comm.Get_attr(_keyval()) is None:
        comm.Set_attr(_keyval(), comm.Dup())
    private = comm.Get_attr(_keyval())
    assert isinstance(private, MPI.Intracomm)
    return private


@cache
def _keyval() -> int:
    return MPI.Comm.Create_keyval(delete_fn=lambda comm, keyval, private: private.Free())


@cache
def _stats_keyval() -> int:
    return MPI.Comm.Create_keyval()
