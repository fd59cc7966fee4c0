"""The test cluster: a real Slurm on separate hosts. It needs root.

Each host has a network namespace, a host name and a /dev/shm of its own. The hosts share the files
and the cores of this computer, and a bridge that is joined to nothing else.
"""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from support.commands import saved, script, tidesort, wait_until
from support.slurm import Slurm

CPUS = 2
RATE = "1gbit"  # Above this, the cores and not the link set the time of a transfer.
LOGINS = ["login", "login2"]

# What a site file needs for this cluster. Ranks yield, because they share the real cores.
SITE = {
    "scheduler": "slurm",
    "cores_per_node": CPUS,
    "memory_per_node": "4GiB",
    "max_nodes": 4,
    "binding": "none",
    "environment": {"OMPI_MCA_mpi_yield_when_idle": "1"},
}

# A job in `urgent` pre-empts those in `batch`. A node is down once it is silent for 20 s.
_CONFIGURATION = """\
ClusterName=test
SlurmctldHost=login
SlurmdTimeout=20
MessageTimeout=5
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=node[1-{nodes}] CPUs={cpus} RealMemory=4096
PartitionName=batch Nodes=ALL Default=YES State=UP
PartitionName=urgent Nodes=ALL PriorityTier=10 State=UP
"""
# A new /sys lists the host's own network devices. The host lasts until its input closes.
_HOST = """hostname "$1" && mount --bind "$2/hosts" /etc/hosts && mount -t tmpfs none /dev/shm &&
mount -t sysfs none /sys && ip link set lo up && echo up && exec cat"""


class Cluster(Slurm):
    def prepare(self):
        names = LOGINS + self.nodes
        addresses = {host: f"10.77.0.{number}" for number, host in enumerate(names, 1)}
        listed = "".join(f"{address} {host}\n" for host, address in addresses.items())
        (self.root / "hosts").write_text(f"127.0.0.1 localhost\n{listed}")
        # Slurm uses no cgroup here, but would search the new /sys for one.
        (self.root / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        self._pids = {host: self._make_host(host) for host in names}
        self._do("login", "ip link add name eth0 type bridge")
        for host in names[1:]:
            peer = f"peer name eth0 netns {self._pids[host]}"
            self._do("login", f"ip link add name {host} master eth0 up type veth {peer}")
        for host, address in addresses.items():
            self._do(host, f"ip address add {address}/24 dev eth0")
            self._do(host, "ip link set eth0 up")
        for node in self.nodes:
            self.set_rate(node, RATE)
        return _CONFIGURATION.format(nodes=len(self.nodes), cpus=CPUS)

    def _make_host(self, host):
        command = ["unshare", "--net", "--uts", "--mount", "sh", "-c", _HOST, "sh", host, self.root]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = self.stack.enter_context(subprocess.Popen(command, env=self.environment, **pipes))
        if not holder.stdout.readline():
            raise RuntimeError("the test cluster needs root, to make network namespaces")
        self.stack.callback(_end_processes_beside, holder.pid)
        return holder.pid

    def on(self, host="login", cwd="."):
        return [
            "nsenter",
            f"--target={self._pids[host]}",
            "-n",
            "-u",
            "-m",
            "env",
            "-C",
            str(Path(cwd).absolute()),
        ]

    def _do(self, host, command):
        subprocess.run([*self.on(host), *command.split()], env=self.environment, check=True)

    def tidesort(self, *arguments, host="login", cwd=".", before=(), **variables):
        """Runs the command on a login host. `before` goes in front of it, as `salloc` does."""
        words = [*self.on(host, cwd), *before]
        return tidesort(*arguments, before=words, env=self.environment | variables)

    def sweep(self, folder, *flags, site=None, wrappers=None, **fields):
        """Runs a sweep into `folder`/out. `wrappers` are scripts that stand before commands."""
        site = saved(folder / "test.yaml", **SITE | (site or {}))
        sweep = saved(folder / "s.yaml", **{"nodes": 1, "items": 100, "repeats": 2} | fields)
        flags = ["--site", site, "--out", folder / "out", "--no-report", *flags]
        return self.tidesort("run", sweep, *flags, PATH=self.path_with(folder, wrappers or {}))

    def path_with(self, folder, wrappers):
        """Each script runs before its command, which it may call as `real`. `$here` is `folder`."""
        (tools := folder / "bin").mkdir(exist_ok=True)
        for name, text in wrappers.items():
            real = f'real() {{ {shutil.which(name)} "$@"; }}'
            script(tools / name, f'here={folder}\n{real}\n{text}\nreal "$@"')
        return f"{tools}:{self.environment['PATH']}"

    def set_rate(self, node, rate, ways=("out", "in")):
        """`rate` is as `tc` takes it, such as 100mbit."""
        ends = {"out": (node, "eth0"), "in": ("login", node)}
        for host, device in (ends[way] for way in ways):
            shape = f"tbf rate {rate} burst 128k latency 100ms"
            self._do(host, f"tc qdisc replace dev {device} root {shape}")

    def set_link(self, node, state):
        self._do("login", f"ip link set {node} {state}")

    def restore(self):
        """Leaves no job, and every node idle on a healthy link."""
        for node in self.nodes:
            self.set_link(node, "up")
            self.set_rate(node, RATE)
        self.ask("scancel", "--me")
        self.repair()

    def repair(self):
        def is_repaired():
            for node in self.ask("sinfo", "-hN", "-pbatch", "-tdown,drain", "-o%N").split():
                self.set_state(node, "resume")
            return self.is_idle()

        wait_until(is_repaired, 180)


def _end_processes_beside(pid):
    """Ends all that runs on one of our hosts: jobs, their daemons and detached runs."""
    ours = Path(f"/proc/{pid}/ns/net").readlink()
    for namespace in Path("/proc").glob("[0-9]*/ns/net"):
        with suppress(OSError):
            if namespace.readlink() == ours:
                os.kill(int(namespace.parts[2]), signal.SIGKILL)
