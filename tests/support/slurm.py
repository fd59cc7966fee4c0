"""What the tests' two Slurms share: the configuration, the daemons, and commands to steer them."""

import getpass
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from support.commands import wait_until

_CONFIGURATION = """\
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
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=2
SlurmdParameters=config_overrides
KillWait=2
MailProg=/bin/true
"""


class Slurm:
    """A real Slurm, with a munge key of its own. Its commands need `environment`."""

    def __init__(self, root, stack, nodes):
        self.root, self.stack = root, stack
        self.nodes = [f"node{number + 1}" for number in range(nodes)]
        path = f"{os.environ['PATH']}:/usr/sbin"
        self.environment = os.environ | {"SLURM_CONF": str(root / "slurm.conf"), "PATH": path}
        self._log = stack.enter_context((root / "daemons.log").open("w"))

    @classmethod
    @contextmanager
    def running(cls, nodes, **options):
        # A socket's path must be short, so this is not under pytest's folder.
        folder = TemporaryDirectory(prefix="slurm-", ignore_cleanup_errors=True)
        with folder as name, ExitStack() as stack:
            Path(name).chmod(0o755)
            slurm = cls(Path(name), stack, nodes)
            slurm.boot(slurm.prepare(**options))
            yield slurm
            slurm.ask("scancel", "--me")

    def prepare(self):
        """Makes the hosts, and returns the lines of `slurm.conf` that describe them."""
        raise NotImplementedError

    def on(self, host="login"):
        """The words that run a command on that host."""
        return []

    def boot(self, hosts):
        root = self.root
        shared = _CONFIGURATION.format(user=getpass.getuser(), root=root)
        (root / "slurm.conf").write_text(shared + hosts)
        (root / "munge.key").touch(0o600)
        (root / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{kind}-file={root}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.start("login", "munged", "--foreground", f"--socket={root}/munge.socket", *files)
        wait_until((root / "munge.socket").exists)
        self.start_slurmctld()
        for node in self.nodes:
            (root / f"tmp-{node}").mkdir()
            self.start(node, "slurmd", "-D", "-N", node)
        try:
            wait_until(self.is_idle)
        except TimeoutError as error:
            raise RuntimeError((root / "daemons.log").read_text()) from error

    def start(self, host, *command):
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log}
        daemon = subprocess.Popen([*self.on(host), *command], env=self.environment, **streams)
        self.stack.enter_context(daemon)
        self.stack.callback(daemon.terminate)
        return daemon

    def start_slurmctld(self):
        self.slurmctld = self.start("login", "slurmctld", "-D")

    def ask(self, *command):
        return subprocess.run(
            [*self.on(), *map(str, command)],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=120,
        ).stdout

    def is_idle(self):
        return set(self.ask("sinfo", "--noheader", "--Node", "--format=%t").split()) == {"idle"}

    def set_state(self, node, state):
        reason = [] if state == "resume" else ["Reason=test"]
        self.ask("scontrol", "update", f"NodeName={node}", f"State={state}", *reason)

    def jobs(self, states="PD,R"):
        return self.ask("squeue", "--noheader", f"--states={states}", "--format=%i").split()
