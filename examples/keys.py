"""Sort a catalogue by several fields, by names and by dates: mpirun -n 4 python keys.py"""

import numpy as np
from mpi4py import MPI

try:
    from tidesort import mpsort
except ModuleNotFoundError:  # The small package, tidesort-mpsort.
    import mpsort

comm = MPI.COMM_WORLD
rng = np.random.default_rng(comm.rank)

stars = np.zeros(1000, dtype=[("halo", "u8"), ("mass", "f4"), ("name", "S8"), ("seen", "M8[D]")])
stars["halo"] = 2**60 + rng.integers(0, 20, len(stars), "u8")
stars["mass"] = rng.lognormal(size=len(stars))
stars["name"] = [f"HD{number:06}" for number in rng.integers(0, 10**6, len(stars))]
stars["seen"] = np.datetime64("2020-01-01") + rng.integers(0, 2000, len(stars))

# The first field is the most significant: by halo, and within a halo the heaviest first.
mpsort.sort(stars, orderby=["halo", "mass"], descending=[False, True], comm=comm)
heaviest = stars[0].copy()
mpsort.sort(stars, orderby="name", comm=comm)
first = stars[0].copy()
mpsort.sort(stars, orderby="seen", descending=True, comm=comm)
latest = stars[0]

everything = comm.gather(stars)
if comm.rank == 0:
    whole = np.concatenate(everything)
    assert heaviest["mass"] == whole["mass"][whole["halo"] == 2**60].max()
    assert (first["name"], latest["seen"]) == (min(whole["name"]), max(whole["seen"]))
    print(f"the first halo's heaviest star is {heaviest['name'].decode()}")
    print(f"the first name is {first['name'].decode()}, and the latest night is {latest['seen']}")
