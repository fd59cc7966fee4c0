# Every probe, in MPI and OpenSHMEM, on two full nodes; on a lone node, between its ranks.
probes: [latency, bandwidth, atomics, strided, accumulate, shift, rate, overlap, alltoall]
backends: [mpi, shmem]
ranks: auto
repeats: 7
