# A template for a PBS Pro or OpenPBS cluster. Copy it, and put in your own values.
# It has run under OpenPBS 23.06, on four nodes of one computer. PBS Pro is untested.
scheduler: pbs
launcher: mpirun                  # Or pals, for HPE's mpiexec
# account: my-project
# partition: workq                # The queue
# constraint: model=rome          # Joins each chunk of the select statement
# modules: [gcc, openmpi, cmake]  # Jobs do not inherit the PATH of your shell
cores_per_node: 128
memory_per_node: 256GiB
max_nodes: 64
max_time: 2h
