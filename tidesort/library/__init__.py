"""The Python binding, the cached CMake build and the base error. It needs only NumPy and mpi4py.

Its imports are relative, since the distribution `tidesort-mpsort` has it as `mpsort.library`.
"""
