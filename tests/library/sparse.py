"""For 12 ranks, of which several bring nothing and others ask for nothing."""

import numpy as np
from spread import check_sort, records


def case_a_few_dozen_records(comm):
    whole = records(np.random.default_rng(1).integers(0, 5, (41, 2), "u8"), 40)
    brought = [0, 2, 9, 3, 0, 11, 0, 0, 4, 1, 11, 0]
    asked = [5, 0, 0, 7, 6, 0, 8, 1, 0, 10, 0, 4]
    for levels in (None, 2, 3):
        check_sort(whole, comm, "key", brought, asked, levels=levels)
