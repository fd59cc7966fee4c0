# OLCF's Frontier. An example: not run there. Check it against the user guide; give --account.
scheduler: slurm
partition: batch
modules: [PrgEnv-gnu, cmake]
compiler: CC
mpi_compiler: CC
shmem:
  modules: [cray-dsmml, cray-openshmemx]
cores_per_node: 56
memory_per_node: 512GiB
max_nodes: 9408
max_time: 2h  # The limit for the smallest jobs
