"""Building for SimGrid's SMPI, and starting its `smpirun`."""

import shutil

from tidesort.library.errors import TidesortError
from tidesort.model.platforms import HOSTS, PLATFORM
from tidesort.schema.machines import Machine
from tidesort.schema.sites import Site

_COMPILER = "smpicxx"

_SETTINGS = {
    # All ranks share one copy of the program, and small stacks: it has no mutable globals.
    "smpi/privatization": "no",
    "contexts/stack-size": 64,
    "contexts/guard-size": 0,
    # Time comes from counts of work alone, so a run repeats exactly on any computer.
    "smpi/simulate-computation": "no",
    "smpi/wtime": 0,
    # Plain latency and shared bandwidth, without SimGrid's corrections for TCP over Ethernet.
    "network/model": "CM02",
    "network/TCP-gamma": "1e15",
    "network/crosstraffic": 0,
    # Otherwise each short message costs the simulator time in proportion to the ranks.
    "smpi/send-is-detached-thresh": 0,
    # Trees, and Bruck's logarithmic exchange for short blocks, as vendors' libraries use.
    "smpi/allreduce": "redbcast",
    "smpi/reduce": "binomial",
    "smpi/bcast": "binomial_tree",
    "smpi/barrier": "ompi_tree",
    "smpi/allgather": "bruck",
    "smpi/alltoall": "bruck",
    "smpi/alltoallv": "ring",
}


def simulated_site(machine: Machine) -> Site:
    if not shutil.which(_COMPILER):
        raise TidesortError(
            "a simulation needs SimGrid, and smpicxx is not on the path. "
            "Run make setup, or install libsimgrid-dev"
        )
    return Site(
        name=machine.name,
        simulate=machine,
        compiler=_COMPILER,
        cmake_options=("-DTIDESORT_SIMULATE=ON",),
        cores_per_node=machine.cores.value,
        max_nodes=machine.nodes.value,
    )


def command(ranks: int) -> list[str]:
    """The words before the program. It must start in the folder of the platform's files."""
    files = ["-platform", PLATFORM, "-hostfile", HOSTS]
    settings = [f"--cfg={name}:{value}" for name, value in _SETTINGS.items()]
    return ["smpirun", "-np", str(ranks), *files, "-quiet", "--log=root.thres:warning", *settings]
