"""Many sorts in one process."""

import os
import resource

import numpy as np

from tidesort import mpsort


def case_nothing_grows(comm):
    def footprint(sorts):
        for _ in range(sorts):
            mpsort.sort(np.arange(20.0, 0, -1), comm=comm)
        for _ in range(sorts // 10):
            mpsort.argsort(np.arange(500.0), comm=comm)
        # MPI hands out the lowest free Fortran handle, so a leaked communicator shifts it.
        probe = comm.Dup()
        handle = probe.py2f()
        probe.Free()
        return handle, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    handle, kilobytes = footprint(300)
    later_handle, later_kilobytes = footprint(int(os.environ["SORTS"]))
    assert later_handle == handle
    assert later_kilobytes - kilobytes < 1024
