# NCSA's Blue Waters (retired), where the MP-sort paper ran. An example: not run there.
scheduler: torque
launcher: aprun
constraint: xe
compiler: CC
mpi_compiler: CC
shmem:
  modules: cray-shmem
cores_per_node: 32
memory_per_node: 64GiB
max_nodes: 22500
max_time: 24h
