"""For 12 ranks, of which several bring nothing and others ask for nothing."""

import numpy as np
from spread import check_sort, order, part, records, same_bytes

from tidesort import mpsort


def case_a_few_dozen_records(comm):
    whole = records(np.random.default_rng(1).integers(0, 5, (41, 2), "u8"), 40)
    brought = [0, 2, 9, 3, 0, 11, 0, 0, 4, 1, 11, 0]
    asked = [5, 0, 0, 7, 6, 0, 8, 1, 0, 10, 0, 4]
    for levels in (None, 2, 3):
        check_sort(whole, comm, "key", brought, asked, levels=levels)
        keys = part(whole["key"], comm, brought)
        kept = mpsort.order(keys, count=asked[comm.rank], levels=levels)
        moved = kept.apply(part(whole, comm, brought))
        same_bytes(moved, part(whole[order(whole["key"])], comm, asked))
        same_bytes(kept.undo(moved), part(whole, comm, brought))
