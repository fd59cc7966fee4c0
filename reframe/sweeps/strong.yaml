# Strong scaling: 2^24 items in all, over more and more ranks.
backends: [paper, mpi, shmem, merge]
ranks: auto
total_items: 16_777_216
repeats: 4
