"""Seeded random events hit runs on the test cluster. Every launch must still be verified once."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import pytest
from support.commands import status, wait_until

from tidesort.schema.runs import read_run

pytestmark = [pytest.mark.cluster, pytest.mark.long]

EVENTS = ["kill", "restart", "cancel", "preempt", "drain", "cut", "outage"]
WRAPPERS = {
    "squeue": "[ ! -e $here/outage ] || { echo 'Socket timed out' >&2; exit 1; }",
    "scancel": 'echo "${@: -1}" >>$here/cancelled',
}
LAUNCHES = 6


class Trial:
    def __init__(self, cluster, folder, seed):
        self.cluster, self.folder, self.out = cluster, folder, folder / "out"
        self.sweeps = 0
        self.random = random.Random(seed)
        self.path = cluster.path_with(folder, WRAPPERS)
        self.harmed = set()  # The jobs that were on a node while it was cut off.
        self.host = "login"

    def status(self):
        return status(self.out, self.cluster.on(self.host), env=self.cluster.environment)

    def start(self):
        sweep = {"nodes": 2, "ranks_per_node": 1, "items": ["200K", "300K"], "repeats": 4}
        how = {"site": {"max_jobs": 2}, "wrappers": WRAPPERS, "launches": LAUNCHES}
        done = self.cluster.sweep(self.folder, "--detach", **how, **sweep)
        assert done.returncode == 0, done.stderr
        self.host = "login"

    def has_finished(self):
        """Resumes the run if it needs that."""
        state = self.status()["state"]
        if state == "interrupted":
            self.host = self.random.choice(["login", "login2"])
            flags = ["--resume", "--detach", "--no-report", "--out", self.out]
            done = self.cluster.tidesort("run", *flags, host=self.host, PATH=self.path)
            assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
        return state == "finished"

    def check(self):
        run = read_run(self.out)
        launches = Counter((record.point, record.status) for record in run.records)
        assert launches == {(point, "verified"): LAUNCHES for point in run.expected}
        assert "rfm_" not in self.cluster.ask("squeue", "-h", "-tPD,R", "-o%j")
        cancelled = self.folder / "cancelled"
        assert set(cancelled.read_text().split() if cancelled.exists() else ()) <= self.harmed
        self.sweeps += 1
        self.out.rename(self.folder / f"finished-{self.sweeps}")

    def keep_going(self):
        """Every event must find a run, so another follows one that has finished."""
        if self.has_finished():
            self.check()
            self.start()

    def running(self, form):
        """Of one of our running jobs, once there is one."""
        found = []

        def look():
            found[:] = self.cluster.ask("squeue", "-h", "-tR", "-pbatch", f"-o{form}").split()
            if not found:
                self.keep_going()
            return found

        wait_until(look, 120, 0.5)
        return self.random.choice(sorted(found))

    def busy_node(self):
        names = self.cluster.ask("scontrol", "show", "hostnames", self.running("%N"))
        return self.random.choice(names.split())

    def kill(self):
        if pid := self.status()["controller"]["pid"]:
            with suppress(ProcessLookupError):
                os.kill(pid, self.random.choice([signal.SIGKILL, signal.SIGTERM]))

    def restart(self):
        self.cluster.slurmctld.terminate()
        self.cluster.slurmctld.wait()
        time.sleep(self.random.uniform(2, 12))
        self.cluster.start_slurmctld()
        wait_until(lambda: "UP" in self.cluster.ask("scontrol", "ping"))

    def cancel(self):
        self.cluster.ask("scancel", self.running("%i"))

    def preempt(self):
        urgent = ["--partition=urgent", "--exclusive", "--output=/dev/null", "--wrap=sleep 1"]
        self.cluster.ask("sbatch", f"--nodelist={self.busy_node()}", *urgent)

    def drain(self):
        self.cluster.set_state(node := self.busy_node(), "drain")
        time.sleep(self.random.uniform(2, 8))
        self.cluster.set_state(node, "resume")

    def cut(self):
        self.cluster.set_link(node := self.busy_node(), "down")

        def is_down():
            self.harmed.update(self.cluster.ask("squeue", "-h", f"-w{node}", "-o%i").split())
            return "down" in self.cluster.ask("sinfo", "-h", f"-n{node}", "-o%T")

        wait_until(is_down, 120, 0.5)
        self.cluster.set_link(node, "up")
        self.cluster.set_state(node, "resume")

    def outage(self):
        (self.folder / "outage").touch()
        time.sleep(self.random.uniform(3, 10))
        (self.folder / "outage").unlink()


def test_thirty_five_events_lose_nothing(tmp_path, cluster):
    for node in cluster.nodes:
        cluster.set_rate(node, "10mbit")  # So that most events find a sort under way.
    trial = Trial(cluster, tmp_path, int(os.environ.get("TIDESORT_SEED", 1)))
    trial.start()
    for event in trial.random.sample(EVENTS * 5, 35):
        time.sleep(trial.random.uniform(0, 2))
        trial.keep_going()
        print(time.strftime("%X"), "sweep", trial.sweeps, event)
        getattr(trial, event)()
    wait_until(trial.has_finished, 900, 3)
    trial.check()
