# Builds the backends with Spack 1.x: `spack -e . install`. Spack 0.23 cannot read `repos` in this
# form, so there the command is `tidesort build --builder spack`. See docs/install.md.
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
    # By default, Spack builds these three for TCP alone. Unlike `variants`, `prefer` also wins
    # over such a build that is already installed.
    openmpi:
      prefer:
        - fabrics=ucx  # Its OpenSHMEM runs over UCX alone.
        - {spec: +legacylaunchers, when: "@:4 schedulers=slurm"}  # Or its mpirun is a stub.
    ucx:
      prefer: [+cma +verbs +rdmacm +rc +ud +dc +mlx5_dv]
    libfabric:
      prefer: ["fabrics=verbs,rxm,shm,tcp"]
  concretizer:
    unify: true
  view:
    # Jobs put this first on PATH, so it must hold one mpirun, and none of the scheduler's commands.
    default:
      root: .spack-env/view
      exclude: [hydra, sos, slurm, openpbs]
    # Sandia OpenSHMEM's own mpirun, for openshmem=sos.
    shmem:
      root: .spack-env/shmem
      select: [hydra]
