"""Sort particles by halo across ranks, and verify the result: mpirun -n 4 python sort.py"""

import numpy as np
from mpi4py import MPI

try:
    from tidesort import mpsort
    from tidesort.verifier import Verifier
except ModuleNotFoundError:  # The small package, tidesort-mpsort.
    import mpsort
    from mpsort.verifier import Verifier

comm = MPI.COMM_WORLD
rng = np.random.default_rng(comm.rank)

particles = np.zeros(100_000, dtype=[("halo", "i8"), ("id", "u8"), ("position", "f4", 3)])
particles["halo"] = rng.integers(0, 1000, len(particles))
particles["id"] = mpsort.globalindices(particles, comm)
particles["position"] = rng.random((len(particles), 3))

# The ids rise through the input, so they also show whether each halo kept its order.
guard = Verifier(particles, orderby="halo", origin="id", comm=comm)
mpsort.sort(particles, orderby="halo", comm=comm)
guard.check(particles)

halos = comm.gather((particles["halo"][0], particles["halo"][-1]))
if comm.rank == 0:
    for rank, (first, last) in enumerate(halos):
        print(f"rank {rank} holds halos {first} to {last}")
    print(f"sorted and verified {comm.size * len(particles)} particles")
