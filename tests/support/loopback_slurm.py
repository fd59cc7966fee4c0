"""A Slurm whose nodes are all this host, on loopback.

It serves the tests that mount a disk or an image, which the test cluster's hosts would not see.
"""

import socket

from support.slurm import Slurm

CPUS = 12  # More than exist: these nodes check correctness, and take no timings.

# What a site file needs for this Slurm. Ranks yield, because they share the real cores.
SITE = {
    "scheduler": "slurm",
    "partition": "debug",
    "cores_per_node": CPUS,
    "memory_per_node": "4GiB",
    "max_nodes": 2,
    "environment": {
        "OMPI_MCA_btl_tcp_if_include": "lo",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "UCX_NET_DEVICES": "lo",
    },
}


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class LoopbackSlurm(Slurm):
    def prepare(self):
        host = socket.gethostname().split(".")[0]
        where = f"NodeHostname={host} NodeAddr=127.0.0.1 CPUs={CPUS} RealMemory=4096"
        lines = [
            "ClusterName=loopback",
            f"SlurmctldHost={host}(127.0.0.1)",
            f"SlurmctldPort={_free_port()}",
            "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny",
            *(f"NodeName={node} {where} Port={_free_port()}" for node in self.nodes),
            "PartitionName=debug Nodes=ALL Default=YES State=UP",
        ]
        return "\n".join(lines) + "\n"
