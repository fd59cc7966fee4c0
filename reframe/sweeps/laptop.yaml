# For a simulated site: a scaling figure in about two minutes. `make run` adds it.
items: 10K
groups:
  - backends: mpi
    ranks: [16, 64, 256, 1024]
  - backends: [paper, merge]
    ranks: [16, 64, 256]
