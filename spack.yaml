# Builds the backends with Spack 1.x: `spack -e . install`. See docs/install.md.
# The paths stay inside this folder, since the checks install from a copy of it.
spack:
  specs:
    - tidesort+shmem+baselines
  repos:
    tidesort: $env/backends/spack_repo/tidesort
  develop:
    tidesort:
      spec: tidesort@=develop
      path: backends
  packages:
    # A preference, which gives way to a site's `mpi: require:`.
    all:
      providers:
        mpi: [openmpi]
    # Open MPI's OpenSHMEM runs over UCX alone.
    openmpi:
      variants: fabrics=ucx
  concretizer:
    unify: true
  view: true
