# OLCF's Frontier. An example: not run there. Check it against the user guide; give --account.
# The limits are from the Frontier User Guide, "Job Priority by Node Count".
scheduler: slurm
partition: batch
modules: [PrgEnv-gnu, cmake]
compiler: CC
mpi_compiler: CC
shmem:
  modules: [cray-dsmml, cray-openshmemx]
cores_per_node: 56
memory_per_node: 512GiB
total_nodes: 9856
max_nodes: 9472
max_time: 2h  # Jobs of 92 nodes or more may take longer
