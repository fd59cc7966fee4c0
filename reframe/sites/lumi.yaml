# The CPU partition of LUMI. An example: not run there. Check it against the user guide; give
# --account. The limits are from its pages "Slurm partitions" and on LUMI-C batch scripts.
scheduler: slurm
partition: standard
scheduler_options: [--mem=0]
modules: [PrgEnv-gnu]
compiler: CC
mpi_compiler: CC
shmem:
  modules: [cray-dsmml, cray-openshmemx]
cores_per_node: 128
memory_per_node: 224GiB
total_nodes: 2048
max_nodes: 512
max_time: 48h
machine: lumi
