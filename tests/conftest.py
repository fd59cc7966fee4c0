import pytest
from hypothesis import settings
from support import loopback_slurm

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def slurm():
    """A Slurm of two virtual nodes, `node1` and `node2`. Its commands need `slurm.environment`."""
    with loopback_slurm.cluster(nodes=2) as cluster:
        yield cluster
