# Correctness: every backend and input, on bare keys and on records with wide keys.
backends: all
ranks: [1, 2, 3, 4, 12]
items: 2003
shapes: [8/8, 40/16]
inputs: all
repeats: 1
