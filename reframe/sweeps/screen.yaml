# One short job on every node, then on sets of four. tidesort accept names those that lag.
screen: true
nodes: [1, 4]
items: 1M
levels: 1  # Every rank of a job sends to every other.
max_wait: 30m
