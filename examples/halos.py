"""Give each particle its halo's mass, with each halo on one rank: mpirun -n 4 python halos.py"""

import numpy as np
from mpi4py import MPI

try:
    from tidesort import mpsort
except ModuleNotFoundError:  # The small package, tidesort-mpsort.
    import mpsort

comm = MPI.COMM_WORLD
rng = np.random.default_rng(comm.rank)
halo, mass = rng.integers(0, 7, 10_000), rng.random(10_000)

# One sort serves every array. With `together`, the sums need no further messages.
order = mpsort.order(halo, comm=comm, together=True)
halos, member_of = np.unique(order.apply(halo), return_inverse=True)
totals = np.bincount(member_of, weights=order.apply(mass)).astype(float)
halo_mass = order.undo(totals[member_of])

assert np.allclose(halo_mass, comm.allreduce(np.bincount(halo, mass, minlength=7))[halo])
for rank, (count, held) in enumerate(comm.gather((order.count, halos.tolist())) or []):
    print(f"rank {rank} holds {count} particles, in the halos {held}")
