# For sim-bluewaters: each backend as far as one computer with 24 GiB can simulate it.
groups:
  - backends: [merge, paper, mpi]
    ranks: [16, 64, 256, 1024, 2048]
    items: 100K
  - backends: [merge, mpi]
    ranks: [1024, 4096, 16384]
    items: 1000
  - backends: mpi
    ranks: [1024, 16384, 160000]
    items: 64
