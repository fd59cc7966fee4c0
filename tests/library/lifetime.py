"""Every call before `MPI_Init` and after `MPI_Finalize` raises, where MPI itself would abort."""

import mpi4py
import numpy as np
import pytest

mpi4py.rc.initialize = False

from mpi4py import MPI  # noqa: E402

from tidesort import mpsort  # noqa: E402
from tidesort.verifier import Verifier  # noqa: E402

KEYS = np.arange(3)
CALLS = [
    *(mpsort.sort, mpsort.order, mpsort.argsort, mpsort.globalrange, mpsort.globalindices),
    lambda keys: mpsort.permute(keys, keys, MPI.COMM_WORLD),
    lambda keys: mpsort.take(keys, keys),
    lambda keys: mpsort.histogram(keys, keys),
    Verifier,
]


def refused(words, calls):
    for call in calls:
        with pytest.raises(RuntimeError, match=words):
            call(KEYS)


refused("not initialized", CALLS)
MPI.Init()
order, guard = mpsort.order(KEYS), Verifier(KEYS)
MPI.Finalize()
refused("has been finalized", [*CALLS, order.apply, order.undo, guard.check])
del order, guard
print("refused before and after")
