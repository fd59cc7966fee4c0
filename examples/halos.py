"""Make a halo catalogue, and give each particle its halo's number: mpirun -n 4 python halos.py

A halo finder has given each particle a label. One halo holds 40% of the particles, yet no rank
ever gets more than its share of them.
"""

import numpy as np
from mpi4py import MPI

try:
    from tidesort import mpsort
except ModuleNotFoundError:  # The small package, tidesort-mpsort.
    import mpsort

PARTICLES, LABELS, SMALLEST = 50_000, 5000, 20

comm = MPI.COMM_WORLD
rng = np.random.default_rng(comm.rank)
label = rng.zipf(1.5, PARTICLES) * 7919 % LABELS
mass = rng.uniform(1, 2, PARTICLES)
position = np.sin(np.outer(label, [1, 2, 3])) + rng.normal(0, 0.01, (PARTICLES, 3))

# One row for each halo, spread evenly over the ranks.
groups = mpsort.groupby(label, comm)
halos = {"label": groups.keys, "particles": groups.counts, "mass": groups.sum(mass)}
halos["centre"] = groups.sum(mass[:, None] * position) / halos["mass"][:, None]
distance = np.linalg.norm(position - groups.broadcast(halos["centre"]), axis=1)
halos["radius"] = groups.max(distance)

# Drop the small halos, and number the others from the heaviest.
halos = {name: column[groups.counts >= SMALLEST] for name, column in halos.items()}
halos = mpsort.order(halos["mass"], comm, descending=True, count="even").apply(halos)
halos["number"] = mpsort.globalindices(halos["mass"], comm)

# A particle whose halo was dropped gets -1.
number = mpsort.match(label, halos["label"], comm).take(halos["number"], fill=-1)


def for_each_label(weights=None):
    """The check uses no tidesort. It keeps all labels on every rank, so it suits only few halos."""
    return comm.allreduce(np.bincount(label, weights, LABELS))


counts, masses = for_each_label(), for_each_label(mass)
moments = np.column_stack([for_each_label(mass * axis) for axis in position.T])
radii = np.zeros(LABELS)
np.maximum.at(radii, label, np.linalg.norm(position - moments[label] / masses[label, None], axis=1))
comm.Allreduce(MPI.IN_PLACE, radii, MPI.MAX)
large = np.flatnonzero(counts >= SMALLEST)
numbers = np.full(LABELS, -1)
numbers[large[np.argsort(-masses[large])]] = np.arange(len(large))

own = halos["label"]
assert comm.allreduce(len(own)) == len(large)
assert np.array_equal(halos["number"], numbers[own])
assert np.array_equal(halos["particles"], counts[own])
assert np.allclose(halos["mass"], masses[own])
assert np.allclose(halos["centre"], moments[own] / masses[own, None])
assert np.allclose(halos["radius"], radii[own])
assert np.array_equal(number, numbers[label])
comm.Barrier()
if comm.rank == 0:
    print(f"verified a catalogue of {len(large)} halos from {counts.sum()} particles")
    print(f"halo 0 has {halos['particles'][0]} particles, and a mass of {halos['mass'][0]:.0f}")
