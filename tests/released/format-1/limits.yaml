# Written by tidesort accept, with a margin of 20% or of three times a
# point's spread, whichever is more. Edit it freely.
format: 1
host_tolerance: 10%
limits:
- where: {origin: measured, backend: mpi, levels: auto, threads: 1, ranks: 1, items_per_rank: 1000, item_bytes: 24, key_bytes: 8, input: uniform, seed: 1}
  max_time_s: 1.582e-05
  min_items_per_s: 63190000
  max_spread: 20.94%
- where: {origin: measured, backend: mpi, levels: auto, threads: 1, ranks: 2, items_per_rank: 1000, item_bytes: 24, key_bytes: 8, input: uniform, seed: 1}
  max_time_s: 7.489e-05
  min_items_per_s: 26710000
  min_weak_efficiency: 17.45%
  max_spread: 57.42%
- where: {origin: measured, backend: paper, levels: auto, threads: 1, ranks: 2, items_per_rank: 100, item_bytes: 8, key_bytes: 8, input: uniform, seed: 1}
  max_time_s: 0.0001573
  min_items_per_s: 1271000
