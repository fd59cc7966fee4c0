"""The part of the binding's tests that runs on every rank: `mpirun -n P python ranks.py GROUP`.

Rank 0 prints one line for each case. A failure aborts the job, since other ranks may be waiting.
"""

import importlib
import sys
import traceback

from mpi4py import MPI


def cases(module):
    return {name: case for name, case in vars(module).items() if name.startswith("case_")}


if __name__ == "__main__":
    for group in sys.argv[1:]:
        for name, case in cases(importlib.import_module(group)).items():
            try:
                case(MPI.COMM_WORLD)
            except BaseException:
                traceback.print_exc()
                MPI.COMM_WORLD.Abort(1)
            MPI.COMM_WORLD.Barrier()
            if MPI.COMM_WORLD.rank == 0:
                print("passed", name, flush=True)
