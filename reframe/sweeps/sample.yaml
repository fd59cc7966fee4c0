# Enough small runs for tidesort calibrate. On a cluster, --max-ranks keeps it to a few nodes.
backends: [paper, mpi, merge]
ranks: auto
items: [10K, 300K]
repeats: 4
