# One short job on every node, then on sets of four, and then the links between the nodes.
# tidesort accept names those that lag.
screen: true
groups:
  - nodes: [1, 4]
    items: 1M
    levels: 1  # Every rank of a job sends to every other.
  - probes: links
    nodes: 256  # Or fewer, if a job may not take so many.
    seeds: [1, 2]  # The second seed's node sets straddle the first's.
max_wait: 30m
