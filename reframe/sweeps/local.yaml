# Every backend on the cores at hand.
backends: [paper, mpi, shmem, merge]
ranks: auto
items: [100K, 1M, 10M]
repeats: 4
