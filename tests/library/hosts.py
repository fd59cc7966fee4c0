"""For the test cluster: each call on enough items that its messages are long, and cross hosts."""

import socket

import numpy as np
from spread import part, same_bytes, uneven

from tidesort import mpsort

SIZE = 200_000


def _catalogue(comm):
    """One halo has 40% of the particles, and so spans hosts."""
    rng = np.random.default_rng(1)
    halo = np.where(rng.random(SIZE) < 0.4, 500, rng.integers(2000, size=SIZE))
    return halo, rng.integers(2**40, size=SIZE), uneven(rng, SIZE, comm)


def case_the_ranks_are_on_four_hosts(comm):
    assert len(set(comm.allgather(socket.gethostname()))) == 4


def case_orders(comm):
    halo, mass, counts = _catalogue(comm)
    columns = {"halo": part(halo, comm, counts), "mass": part(mass, comm, counts)}
    expected = mass[np.argsort(halo, kind="stable")]
    for levels in (1, 2):
        for cuts in ({}, {"count": "even"}, {"together": True}, {"weights": columns["mass"]}):
            order = mpsort.order(columns["halo"], levels=levels, **cuts)
            moved = order.apply(columns)
            same_bytes(moved["mass"], part(expected, comm, comm.allgather(order.count)))
            same_bytes(order.undo(moved)["mass"], columns["mass"])


def case_groups(comm):
    halo, mass, counts = _catalogue(comm)
    keys, group, sizes = np.unique(halo, return_inverse=True, return_counts=True)
    groups = mpsort.groupby(part(halo, comm, counts))
    same_bytes(groups.keys, part(keys, comm))
    same_bytes(groups.counts, part(sizes, comm))
    members = np.split(mass[np.argsort(halo)], sizes.cumsum()[:-1])
    for name in ("sum", "min", "max", "mean"):
        expected = np.array([getattr(each, name)() for each in members])
        found = groups.broadcast(getattr(groups, name)(part(mass, comm, counts)))
        np.testing.assert_allclose(found, part(expected[group], comm, counts), rtol=1e-14)


def case_matches(comm):
    halo, mass, counts = _catalogue(comm)
    ids = np.arange(3000)[::-1] // 2
    rows = mpsort.match(part(halo, comm, counts), part(ids, comm))
    expected = np.where(halo < 1500, 2998 - 2 * halo, -1)
    same_bytes(rows.take(part(np.arange(3000), comm), fill=-1), part(expected, comm, counts))
    later = np.argsort(mass)
    snapshots = mpsort.match(part(later, comm, counts), part(np.arange(SIZE), comm))
    same_bytes(snapshots.take(part(mass, comm)), part(mass[later], comm, counts))


def case_quantiles_and_the_top(comm):
    _, mass, counts = _catalogue(comm)
    local, shares = part(mass, comm, counts), [0, 0.1, 0.5, 1]
    same_bytes(mpsort.quantile(local, shares), np.quantile(mass, shares))
    values, indices = mpsort.topk(local, 1000)
    same_bytes(indices, np.argsort(-mass, kind="stable")[:1000])
    same_bytes(values, mass[indices])
