# A template for a Slurm cluster. Copy it, and put in your own values.
scheduler: slurm
launcher: srun
# launcher_options: --mpi=pmix    # Open MPI needs pmix, and MPICH pmi2: see srun --mpi=list
# account: my-project
# partition: standard
# qos: normal
# reservation: acceptance
# nodelist: nid[0001-0064]
# exclude: nid0013
scheduler_options: [--mem=0]      # All of a node's memory
# modules: [gcc, openmpi, cmake]
# environment: {UCX_TLS: "rc,sm,self"}
cores_per_node: 128
memory_per_node: 256GiB
# total_nodes: 2000               # The whole machine, for sizes like 95%
max_nodes: 64                     # The most for one job
max_time: 2h
# partitions:                     # Several queues: a job goes to the first that fits
#   - {name: debug, max_nodes: 4, max_time: 30m, max_jobs: 1}
#   - {name: standard}
