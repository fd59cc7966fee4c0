from pathlib import Path

import pytest
from support.commands import call


@pytest.fixture(scope="session")
def faulty_mpi(tmp_path_factory):
    """Gives the variables that plant a fault of `faulty_mpi.c` in a rank."""
    library = tmp_path_factory.mktemp("pmpi") / "faulty_mpi.so"
    call("mpicc", "-shared", "-fPIC", Path(__file__).with_name("faulty_mpi.c"), "-o", library)
    return lambda fault, rank: {
        "LD_PRELOAD": str(library),
        "FAULT": fault,
        "FAULTY_RANK": str(rank),
    }
