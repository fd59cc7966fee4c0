import os

import pytest
from hypothesis import settings
from support.cluster import Cluster
from support.loopback_slurm import LoopbackSlurm

# Otherwise each process that imports NumPy starts a pool of threads, which spin beside the ranks.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def slurm():
    """A Slurm of two virtual nodes, `node1` and `node2`. Its commands need `slurm.environment`."""
    with LoopbackSlurm.running(nodes=2) as slurm:
        yield slurm


@pytest.fixture(scope="session")
def shared_cluster():
    with Cluster.running(nodes=4) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """The test cluster, with the hosts `node1` to `node4`. A test may leave it in any state."""
    yield shared_cluster
    shared_cluster.restore()
