# The CPU nodes of NERSC's Perlmutter. An example: not run there. Check it against the user guide;
# give --account. The hardware is from its architecture page. Add your QOS's limit as max_time.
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
memory_per_node: 502GB  # 512 GB, less up to 10 GB for the system
max_nodes: 3072
