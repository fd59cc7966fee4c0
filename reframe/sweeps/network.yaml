# Every probe, in MPI and OpenSHMEM, on two full nodes; on a lone node, between its ranks.
probes: all
backends: [mpi, shmem]
ranks: auto
repeats: 7
