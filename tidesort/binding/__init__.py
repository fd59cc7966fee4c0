"""What `tidesort.mpsort` and `tidesort.verifier` stand on. None of it is public."""
