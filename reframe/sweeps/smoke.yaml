# Correctness: every backend and input, on bare keys and on records with wide keys.
backends: [paper, mpi, shmem, merge]
ranks: [1, 2, 3, 4, 12]
items: 2003
shapes: [8/8, 40/16]
inputs: [uniform, gaussian, zipf, equal, few-keys, sorted, reversed, almost-sorted, staggered,
         narrow, halos, ragged]
repeats: 1
