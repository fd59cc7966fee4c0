# What the checks run in a site's own ReFrame suite. Choose among them with -n or -t.
backends: [mpi, shmem]
nodes: auto
items: [100K, 1M, 10M]
