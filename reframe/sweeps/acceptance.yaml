# From one full node to the largest job that the site takes. --budget changes the budget.
backends: [mpi, shmem]
nodes: auto
groups:
  - items: [100K, 10M]
  - items: 1M
    shapes: 40/16
    inputs: halos
  # One level is a dense all-to-all, which is the hardest test of the network.
  - items: 1M
    levels: 1
  - probes: links
    backends: mpi
    nodes: max
launches: 3
budget: 100
reserve_largest: true
stop_at_wrong: true
