# The 21 points of the MP-sort paper's Table 1, for each backend.
backends: [paper, mpi, shmem, merge]
ranks: [1024, 2048, 4096, 8192, 16384, 80000, 160000]
items: [100K, 1M, 10M]
