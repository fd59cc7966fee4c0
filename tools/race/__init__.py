"""`make race`: the sort beside upstream MP-sort, the last release and the floor, in one run."""
