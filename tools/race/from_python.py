"""One rank's part in timing MP-sort, or our drop-in for it, through the same Python call.

Usage: python -m tools.race.from_python MODULE ITEMS ITEM_BYTES KEY_BYTES REPEATS
"""

import ctypes
import sys
from importlib import import_module

import numpy as np
from mpi4py import MPI

from tidesort.library.verifier import Verifier


def main(module: str, items: int, item_bytes: int, key_bytes: int, repeats: int) -> None:
    comm = MPI.COMM_WORLD
    sort = import_module(module).sort
    words = key_bytes // 8
    random = np.random.default_rng([1, comm.rank])
    data = random.integers(2**56, size=(items, item_bytes // 8), dtype=np.uint64)
    fields = [("key", "u8", (words,) if words > 1 else ())]
    if item_bytes > key_bytes:
        fields.append(("payload", "u8", (item_bytes // 8 - words,)))
    source = data.view(np.dtype(fields)).reshape(items)
    array = source.copy()
    verifier = Verifier(source, "key", comm)
    for repeat in range(repeats):
        array[...] = source
        comm.Barrier()
        start = MPI.Wtime()
        sort(array, orderby="key", comm=comm)
        seconds = comm.allreduce(MPI.Wtime() - start, MPI.MAX)
        verifier.check(array)
        if repeat > 0 and comm.rank == 0:
            print("total", seconds, flush=True)
            if module == "mpsort":
                # Its Python interface does not offer its timers.
                ctypes.CDLL(import_module("mpsort.binding").__file__).mpsort_mpi_report_last_run()
                ctypes.CDLL(None).fflush(None)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
