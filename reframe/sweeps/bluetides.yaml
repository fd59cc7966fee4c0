# The comparison in the MP-sort paper's Figure 3, at a small scale: particles by their halo.
backends: [merge, paper, mpi]
ranks: auto
items: 1M
shapes: 40/16
inputs: halos
repeats: 4
