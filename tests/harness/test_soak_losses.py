"""What a soak stores of a launch that it lost, and when it gives up."""

import json

import pytest

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.losses import MOST_ATTEMPTS, Losses
from tidesort.harness.plan.planner import Planner
from tidesort.harness.preparation import manifest_for, whole_plan
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep

SITE = Site(
    scheduler="slurm", nodelist="n[1-3]", max_nodes=3, cores_per_node=2, memory_per_node="4G"
)


def interval(index, status="verified"):
    soaked = {"index": index, "start": "2030-01-01T00:00:00Z", "seconds": 5, "hosts": "n[1-3]"}
    return json.dumps({"status": status, "soaked": soaked})


ONE_DONE = ["start 0", f"record {interval(0)}", "start 1"]


def ended(folder, driver, exit_status, cause):
    planner = Planner(Sweep(duration="15s"), SITE)
    (job,) = whole_plan(planner, manifest_for(planner)).jobs
    job.write(folder)
    script = ["begin 1.0", *([f"exit {exit_status}"] if exit_status else []), "end 86400.5"]
    for name, lines in (("job.out", script), ("driver.out", driver)):
        (folder / name).write_text("".join(f"tidesort-{line}\n" for line in lines))
    output = JobOutput(job, folder)
    output.close(output.end(cause, "so it ended", ["n2"] if cause == "node failure" else []))
    return output


@pytest.mark.parametrize("before", [[], ONE_DONE])
@pytest.mark.parametrize(
    ("last", "exit_status", "cause", "kind", "hosts"),
    [
        ([], 139, "exit", "crash", []),
        (["timeout"], 124, "exit", "hang", []),
        ([], None, "stalled", "hang", []),
        ([], 1, "node failure", "dead node", ["n2"]),
    ],
)
def test_a_lost_launch_is_a_failure(tmp_path, before, last, exit_status, cause, kind, hosts):
    *done, lost = ended(tmp_path, before + last, exit_status, cause).new_records()
    assert [record.soaked.seconds for record in done] == ([5] if before else [])
    assert (lost.kind, lost.status, lost.hosts) == ("soak", "failed", ("n1", "n2", "n3"))
    assert (lost.soaked.index, lost.soaked.seconds) == (len(done), 0)
    failure = lost.soaked.failure
    assert (failure.kind, failure.hosts, failure.time.timestamp()) == (kind, hosts, 86400)


def test_a_time_limit_is_no_failure(tmp_path):
    (record,) = ended(tmp_path, ONE_DONE, None, "stopped").new_records()
    assert record.status == "verified"


@pytest.mark.parametrize("cause", ["exit", "stopped", "node failure"])
def test_nothing_hides_a_wrong_sort_of_an_unfinished_interval(tmp_path, cause):
    lines = [*ONE_DONE, f"partial {interval(1, 'wrong')}"]
    last = ended(tmp_path, lines, 1, cause).new_records()[-1]
    assert (last.status, last.failed_nodes) == ("wrong", None)
    assert (last.soaked.failure is None) == (cause == "stopped")


def test_it_gives_up_only_on_launches_in_a_row_that_test_nothing(tmp_path):
    losses, fruitless = Losses(screen=True), [["start 0"]] * (MOST_ATTEMPTS - 1)
    barely = ["start 0", f"partial {interval(0, 'wrong')}"]
    for lines in [*fruitless, ONE_DONE, *fruitless, barely]:
        assert not losses.nodes
        (output := ended(tmp_path, lines, 139, "exit")).new_records()
        losses.account_for(output)
    assert list(losses.nodes) == ["n1", "n2", "n3"]
