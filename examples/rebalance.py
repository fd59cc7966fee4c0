"""A particle code that rebalances along a space-filling curve: mpirun -n 4 python rebalance.py

Particles fall towards the centre of a box. Those near it need more updates, so equal counts
would be unequal work. In each round, every rank gets a stretch of a Morton curve of equal work.
"""

import numpy as np
from mpi4py import MPI

try:
    from tidesort import mpsort
except ModuleNotFoundError:  # The small package, tidesort-mpsort.
    import mpsort

BITS, INTERVAL, SOFTENING = 10, 0.1, 0.05


def morton_keys(position):
    cells = (position.clip(0, 1) * (2**BITS - 1)).astype(np.int64)
    bits = ((bit, axis) for bit in range(BITS) for axis in range(3))
    return sum((cells[:, axis] >> bit & 1) << (3 * bit + axis) for bit, axis in bits)


def distance(position):
    return np.hypot(np.linalg.norm(position - 0.5, axis=1), SOFTENING)


def advance(position, velocity, updates):
    for update in range(updates.max(initial=0)):
        active = updates > update
        dt = INTERVAL / updates[active, np.newaxis]
        pull = (0.5 - position[active]) / distance(position[active])[:, np.newaxis] ** 3
        velocity[active] += 0.1 * pull * dt
        position[active] += velocity[active] * dt


comm = MPI.COMM_WORLD
position = np.random.default_rng(comm.rank).random((5000, 3)) ** 2
velocity = np.zeros_like(position)
ids = mpsort.globalindices(position, comm)

for number in range(5):
    updates = np.ceil(1 / distance(position)).astype(int)
    order = mpsort.order(morton_keys(position), comm=comm, weights=updates)
    position, velocity, ids, updates = map(order.apply, (position, velocity, ids, updates))
    advance(position, velocity, updates)

    counts, work = np.transpose(comm.allgather((order.count, updates.sum())))
    if comm.rank == 0:
        print(
            f"round {number}: {counts.min()} to {counts.max()} particles per rank, "
            f"and the most work is {work.max() / work.mean():.2f} of the mean"
        )

# A snapshot lists the particles by id, wherever they have moved.
by_id = mpsort.order(ids, comm=comm)
snapshot = by_id.apply(position)
assert np.array_equal(by_id.apply(ids), mpsort.globalindices(snapshot, comm))
