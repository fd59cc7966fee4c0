# OLCF's Frontier. An example: not run there. Check it against the user guide; give --account.
# The limits are from the Frontier User Guide, "Job Priority by Node Count".
scheduler: slurm
partition: batch
modules: [PrgEnv-gnu, cmake]
compiler: CC
mpi_compiler: CC
# A node has four NICs, and a rank uses one. BLOCK deals a node's ranks out in equal blocks, so with
# `link_ranks: 4` in a sweep, a node's rank k measures its NIC k (HPE's intro_mpi manual; untested).
# MPICH_OFI_NIC_VERBOSE=2 prints each rank's NIC.
environment:
  MPICH_OFI_NIC_POLICY: BLOCK
shmem:
  modules: [cray-dsmml, cray-openshmemx]
cores_per_node: 56
memory_per_node: 512GiB
total_nodes: 9856
max_nodes: 9472
max_time: 2h  # Jobs of 92 nodes or more may take longer
