# The CPU nodes of NERSC's Perlmutter. An example: not run there. Check it against the user guide;
# give --account.
scheduler: slurm
qos: regular
constraint: cpu
modules: [PrgEnv-gnu, cpu, cmake]
compiler: CC
mpi_compiler: CC
shmem:
  modules: [cray-dsmml, cray-openshmemx]
cores_per_node: 128
cpus_per_core: 2
memory_per_node: 476GiB
max_nodes: 3072
max_time: 12h
