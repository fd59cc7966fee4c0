"""A real Slurm, with a munge key of its own, whose daemons listen on loopback only."""

import getpass
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from support.commands import wait_until

CPUS = 12  # More than exist: these nodes check correctness, and take no timings.

CONFIGURATION = """\
ClusterName=loopback
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={root}/munge.socket
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool-%n
TmpFS={root}/tmp-%n
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd-%n.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdLogFile={root}/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=pmix
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=2
MailProg=/bin/true
PartitionName=debug Nodes=ALL Default=YES State=UP
"""

# What a site file needs for this cluster. Ranks yield, because they share the real cores.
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


@dataclass
class Cluster:
    environment: dict

    def ask(self, *command):
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def set_state(self, node, state):
        reason = [] if state == "resume" else ["Reason=test"]
        self.ask("scontrol", "update", f"NodeName={node}", f"State={state}", *reason)

    def jobs(self):
        return self.ask("squeue", "--noheader", "--states=PD,R", "--format=%i").split()


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def cluster(nodes):
    # A socket's path must be short, so this is not under pytest's folder.
    with (
        TemporaryDirectory(prefix="slurm-", ignore_cleanup_errors=True) as name,
        ExitStack() as stack,
    ):
        root = Path(name)
        root.chmod(0o755)
        host = socket.gethostname().split(".")[0]
        names = [f"node{number + 1}" for number in range(nodes)]
        text = CONFIGURATION.format(host=host, port=_free_port(), user=getpass.getuser(), root=root)
        for node in names:
            (root / f"tmp-{node}").mkdir()
            text += f"NodeName={node} NodeHostname={host} NodeAddr=127.0.0.1 "
            text += f"Port={_free_port()} CPUs={CPUS} RealMemory=4096\n"
        (root / "slurm.conf").write_text(text)
        (root / "munge.key").touch(0o600)
        (root / "munge.key").write_bytes(os.urandom(128))
        path = f"{os.environ['PATH']}:/usr/sbin"
        slurm = Cluster(os.environ | {"SLURM_CONF": str(root / "slurm.conf"), "PATH": path})
        log = stack.enter_context((root / "daemons.log").open("w"))

        def start(*command):
            daemon = subprocess.Popen(command, env=slurm.environment, stdout=log, stderr=log)
            stack.enter_context(daemon)
            stack.callback(daemon.terminate)

        files = [f"--{kind}-file={root}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", f"--socket={root}/munge.socket", *files)
        wait_until((root / "munge.socket").exists)
        start("slurmctld", "-D")
        for node in names:
            start("slurmd", "-D", "-N", node)
        try:
            wait_until(lambda: slurm.ask("sinfo", "-hN", "-o%t").split() == ["idle"] * nodes)
        except TimeoutError as error:
            raise RuntimeError((root / "daemons.log").read_text()) from error
        yield slurm
        slurm.ask("scancel", "--partition=debug")
        wait_until(lambda: not slurm.ask("squeue", "--noheader"))
