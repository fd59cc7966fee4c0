# A template for a PBS Pro or OpenPBS cluster. Copy it, and put in your own values.
# Its scripts have not been run under PBS.
scheduler: pbs
launcher: mpirun                  # Or pals, for HPE's mpiexec
# account: my-project
# partition: workq                # The queue
# constraint: model=rome          # Joins each chunk of the select statement
# modules: [gcc, openmpi, cmake]
cores_per_node: 128
memory_per_node: 256GiB
max_nodes: 64
max_time: 2h
