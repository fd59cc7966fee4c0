# Every backend on the cores at hand, launched often enough for tidesort compare to know the noise.
ranks: auto
repeats: 4
launches: 5
groups:
  - backends: [paper, mpi, shmem, merge]
    items: [100K, 1M]
  - backends: [mpi, shmem]
    items: 10M
  # These take longer than a launch of all the rest.
  - backends: [paper, merge]
    items: 10M
    once: true
