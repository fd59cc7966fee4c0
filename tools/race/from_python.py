"""One rank's part in timing MP-sort, or our drop-in for it, through the same Python call.

Usage: python -m tools.race.from_python MODULE KEYS MAX_SCRATCH LEVELS ITEMS ITEM_BYTES KEY_BYTES
REPEATS. MAX_SCRATCH is in bytes per item. It and LEVELS may be 0, for their defaults.
"""

import ctypes
import sys
from importlib import import_module
from typing import Any

import numpy as np
from mpi4py import MPI

from tidesort.library.arrays import Array
from tidesort.library.verifier import Verifier
from tools.race.slow_sorts import SLOW_SORTS


def make_keys(random: np.random.Generator, kind: str, items: int, key_bytes: int) -> Array:
    """`kind` is the columns' dtype, alone for uniform keys, or with `:binary` or `:outliers`."""
    name, _, pattern = kind.partition(":")
    dtype = np.dtype(name)
    shape = (items, key_bytes // dtype.itemsize)
    if pattern == "binary":
        return random.integers(2, size=shape).astype(dtype)
    keys = random.integers(2**56, size=shape).astype(dtype)
    if pattern == "outliers":
        keys[random.random(shape) > 1e-3] = 2**55
    return keys


def make_items(kind: str, items: int, item_bytes: int, key_bytes: int) -> Array:
    random = np.random.default_rng([1, MPI.COMM_WORLD.rank])
    columns = make_keys(random, kind, items, key_bytes)
    fields = [("key", columns.dtype, columns.shape[1:] if columns.shape[1] > 1 else ())]
    if item_bytes > key_bytes:
        fields.append(("payload", np.dtype("u8"), ((item_bytes - key_bytes) // 8,)))
    source = np.frombuffer(random.bytes(items * item_bytes), fields).copy()
    source["key"] = columns.reshape(source["key"].shape)
    return source


def main(module: str, keys: str, *numbers: int) -> None:
    max_scratch, levels, items, item_bytes, key_bytes, repeats = numbers
    comm = MPI.COMM_WORLD
    sort = import_module(module).sort
    options: dict[str, Any] = {"orderby": "key", "comm": comm}
    if keys in SLOW_SORTS:
        source = SLOW_SORTS[keys](comm, items)
        options |= {"orderby": list(source.dtype.names or ()), "out": np.zeros(items, source.dtype)}
    else:
        source = make_items(keys, items, item_bytes, key_bytes)
    if max_scratch:
        options["max_scratch"] = max_scratch * items
    if levels:
        options["levels"] = levels
    array = source.copy()
    verifier = Verifier(source, options["orderby"], comm, count=items)
    for repeat in range(repeats):
        array[...] = source
        comm.Barrier()
        start = MPI.Wtime()
        sort(array, **options)
        seconds = comm.allreduce(MPI.Wtime() - start, MPI.MAX)
        verifier.check(options.get("out", array))
        if repeat > 0 and comm.rank == 0:
            print("total", seconds, flush=True)
            if module == "mpsort":
                # Its Python interface does not offer its timers.
                ctypes.CDLL(import_module("mpsort.binding").__file__).mpsort_mpi_report_last_run()
                ctypes.CDLL(None).fflush(None)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
