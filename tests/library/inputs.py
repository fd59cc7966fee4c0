"""Each argument of each call refuses an inexact object on every rank, if only one rank has it."""

import numpy as np
from astropy import units
from faults import raises_everywhere
from spread import part, same_bytes

from tidesort import mpsort
from tidesort.verifier import Verifier

IDS = 2**62 + np.arange(12)[::-1]


class Exported:
    """It has nothing but DLPack. Device 2 is a CUDA GPU."""

    def __init__(self, array, device=1):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, lambda: (device, 0)


def _readers(comm):
    """Calls that read one argument, which holds this rank's ids."""
    ids, places = part(IDS, comm), part(np.arange(12), comm)
    kept = mpsort.order(ids)
    return [
        lambda given: mpsort.sort(given, out=ids.copy()),
        lambda given: mpsort.sort(places.copy(), given),
        lambda given: mpsort.argsort(given),
        lambda given: mpsort.argsort(places, given),
        lambda given: mpsort.order((places // 6, given)).apply(places),
        lambda given: mpsort.order(places, weights=given).apply(places),
        lambda given: mpsort.permute(given, places),
        lambda given: mpsort.take(given, places),
        lambda given: mpsort.histogram(given, [0]),
        kept.apply,
        kept.undo,
        lambda given: Verifier(given).check(part(IDS[::-1], comm)),
        lambda given: Verifier(ids, given).check(*[part(IDS[::-1], comm)] * 2),
    ]


def _writers(comm, source):
    places = part(np.arange(12), comm)
    kept = mpsort.order(places)
    return [
        lambda out: mpsort.sort(source, out=out),
        lambda out: mpsort.permute(source, places, out=out),
        lambda out: mpsort.take(source, places, out=out),
        lambda out: kept.apply(source, out),
        lambda out: kept.undo(source, out),
    ]


def case_one_rank_has_an_inexact_object(comm):
    ids, last = part(IDS, comm), comm.rank == comm.size - 1
    calls, guard = _readers(comm), Verifier(ids)
    for words, wrong in (("changes some", [*ids[1:].tolist(), 0.5]), ("GPU", Exported(ids, 2))):
        for call in (*calls, guard.check):
            raises_everywhere(comm, TypeError, words, call, wrong if last else ids)
    for words, wrong in (("only a copy", ids.tolist()), ("GPU", Exported(ids, 2))):
        for call in (mpsort.sort, *_writers(comm, ids)):
            raises_everywhere(comm, TypeError, words, call, wrong if last else ids.copy())
    same_bytes(ids, part(IDS, comm))


def case_dlpack_on_the_host_is_an_array(comm):
    ids = part(IDS, comm)
    for call in _readers(comm):
        np.testing.assert_array_equal(call(Exported(ids)), call(ids))
    mpsort.sort(Exported(ids))
    same_bytes(ids, part(np.sort(IDS), comm))


def case_units_must_agree(comm):
    lengths, last = part(np.arange(12.0)[::-1], comm) * units.km, comm.rank == comm.size - 1
    mixed = lengths.to(units.m) if last else lengths.copy()
    for call in (*_readers(comm), *_writers(comm, lengths)):
        raises_everywhere(comm, ValueError, "two units.*km and m", call, mixed)
    raises_everywhere(comm, ValueError, "two units", mpsort.histogram, lengths, [1] * units.m)
    guard = Verifier(lengths)
    guard.check(mpsort.sort(lengths))
    assert np.all(lengths == part(np.arange(12.0), comm) * units.km)
    raises_everywhere(comm, ValueError, "two units", guard.check, lengths.value * units.m)
