# Sorts and a probe, with a point that no site of one node can run.
Launches: 3
repeats: 2
groups:
  - {ranks: 1; 2, items: 1e3, shapes: 24/8}
  - {backends: paper, ranks: 2, items: 100, once: true}
  - {probes: atomics, ranks: 2, once: true}
  - {ranks: 5000, items: 1}
message_sizes: true
