# NCSA's Blue Waters (retired), where the MP-sort paper ran. An example: not run there.
# The hardware is from its user guide.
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
machine: bluewaters
