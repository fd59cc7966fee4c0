from contextlib import suppress

from spack.package import *

with suppress(ImportError):  # Spack 0.23 has it in spack.package.
    from spack_repo.builtin.build_systems.cmake import CMakePackage


class Tidesort(CMakePackage):
    """An exact, stable sort for distributed arrays, and its benchmark drivers."""

    license("BSD-2-Clause")

    # Nothing is fetched: the `develop` section of spack.yaml names the sources.
    version("develop")

    variant("baselines", default=True, description="Build the paper and merge backends")
    variant("fortran", default=False, description="Build the Fortran module")
    variant("shmem", default=True, description="Build the shmem backend")
    variant(
        "openshmem",
        default="openmpi",
        values=("openmpi", "sos"),
        multi=False,
        sticky=True,  # Or Spack would change it to get around a fabric that it cannot have.
        when="+shmem",
        description="The package that provides OpenSHMEM",
    )

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.20:", type="build")
    depends_on("nlohmann-json@3.7:", type="build")
    depends_on("highway@1.0.3:")
    depends_on("mpi@3:")
    # OpenSHMEM has no virtual package.
    depends_on("openmpi@4: +openshmem", when="+shmem openshmem=openmpi")
    depends_on("sos +ofi", when="+shmem openshmem=sos")

    def cmake_args(self):
        arguments = [
            self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx),
            self.define_from_variant("TIDESORT_BASELINES", "baselines"),
            self.define_from_variant("TIDESORT_FORTRAN", "fortran"),
            self.define_from_variant("TIDESORT_SHMEM", "shmem"),
        ]
        if self.spec.satisfies("+shmem"):
            provider = self.spec[self.spec.variants["openshmem"].value]
            arguments.append(self.define("TIDESORT_SHMEM_COMPILER", provider.prefix.bin.oshcc))
        return arguments
