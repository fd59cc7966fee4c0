# This machine: its cores, its memory, and the MPI on the path.
scheduler: local
