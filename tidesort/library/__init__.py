"""The Python binding, the cached CMake build and the base error. It needs only NumPy and mpi4py."""
