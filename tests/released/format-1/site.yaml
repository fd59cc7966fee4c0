name: Universität
memory-per-node: 8G
cores_per_node: 2
environment: {UCX_NOTE: 010}
