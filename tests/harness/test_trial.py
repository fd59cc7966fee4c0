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
LAUNCHES = 8


class Trial:
    def __init__(self, cluster, folder, seed):
        self.cluster, self.folder, self.out = cluster, folder, folder / "out"
        self.random = random.Random(seed)
        self.path = cluster.path_with(folder, WRAPPERS)
        self.harmed = set()  # The jobs that were on a node while it was cut off.
        self.host = "login"

    def status(self):
        return status(self.out, self.cluster.on(self.host), env=self.cluster.environment)

    def keep_going(self):
        if self.status()["state"] == "interrupted":
            self.host = self.random.choice(["login", "login2"])
            flags = ["--resume", "--detach", "--no-report", "--out", self.out]
            done = self.cluster.tidesort("run", *flags, host=self.host, PATH=self.path)
            assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr

    def running(self, form):
        """Of one of our running jobs, once there is one."""
        found = []

        def look():
            found[:] = self.cluster.ask("squeue", "-h", "-tR", "-pbatch", f"-o{form}").split()
            if not found:
                self.keep_going()
            return found

        wait_until(look, 120)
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

        wait_until(is_down, 120)
        self.cluster.set_link(node, "up")
        self.cluster.set_state(node, "resume")

    def outage(self):
        (self.folder / "outage").touch()
        time.sleep(self.random.uniform(3, 10))
        (self.folder / "outage").unlink()


@pytest.mark.parametrize("seed", range(int(os.environ.get("TIDESORT_TRIALS", 5))))
def test_seven_events_lose_nothing(tmp_path, cluster, seed):
    for node in cluster.nodes:
        cluster.set_rate(node, "10mbit")  # So that most events find a sort under way.
    trial = Trial(cluster, tmp_path, seed)
    sweep = {"nodes": 2, "ranks_per_node": 1, "items": ["200K", "300K"], "repeats": 4}
    site = {"max_jobs": 2}
    done = cluster.sweep(
        tmp_path, "--detach", site=site, wrappers=WRAPPERS, launches=LAUNCHES, **sweep
    )
    assert done.returncode == 0, done.stderr
    for event in trial.random.sample(EVENTS, len(EVENTS)):
        time.sleep(trial.random.uniform(0, 2))
        assert trial.status()["state"] != "finished", "the sweep is too short for the events"
        print(time.strftime("%X"), event)
        getattr(trial, event)()
        trial.keep_going()
    wait_until(lambda: trial.keep_going() or trial.status()["state"] == "finished", 900)
    run = read_run(trial.out)
    verified = Counter((record.point, record.status) for record in run.records)
    assert verified == {(point, "verified"): LAUNCHES for point in run.expected}
    assert cluster.jobs() == []
    cancelled = tmp_path / "cancelled"
    assert set(cancelled.read_text().split() if cancelled.exists() else ()) <= trial.harmed
