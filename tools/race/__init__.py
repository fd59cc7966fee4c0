"""`make race`: the sort beside upstream MP-sort and the floor, in one run."""
