"""For 2 ranks, with 7 GB of memory."""

import numpy as np

from tidesort import mpsort


def case_over_two_gibibytes_from_one_rank_to_another(comm):
    count = 2**28 + 1000
    source = np.arange(count - 1, -1, -1) if comm.rank == 0 else np.zeros(0, int)
    out = mpsort.sort(source, out=np.zeros(count * comm.rank, int), comm=comm)
    for start in range(0, len(out), 2**22):
        piece = out[start : start + 2**22]
        assert np.array_equal(piece, np.arange(start, start + len(piece)))
