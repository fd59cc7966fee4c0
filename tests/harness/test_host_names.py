"""A record names its hosts as the scheduler does, whatever they call themselves."""

import json

import pytest

from tidesort.harness.collect.hosts import scheduler_names
from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.preparation import load_site, planner_for
from tidesort.schema.sweeps import Sweep


@pytest.mark.parametrize(
    ("hosts", "nodes", "expected"),
    [
        ("n1.example.org n10.example.org", "n1 n2 n10", "n1 n10"),
        ("n1 N2", "n1.cluster n2.cluster n3.cluster", "n1.cluster n2.cluster"),
        ("c1-1-ib0 c1-10.site", "c1 c1-1 c1-10", "c1-1 c1-10"),
        ("n1.a.org n1.b.org", "n1.b n1.a n2", "n1.a n1.b"),
        ("x1000c0", "nid1", "nid1"),
        ("n1", "n1.a n1.b", "n1"),
        ("x1 x2", "n1 n2", "x1 x2"),
        ("n1-a n1-b", "n1 n2", "n1-a n1-b"),
        ("10.0.0.1 10.0.0.2", "10.0.0.2 10.0.0.3 10.0.0.4", "10.0.0.1 10.0.0.2"),
    ],
)
def test_a_host_gets_its_nodes_name_only_where_that_is_certain(hosts, nodes, expected):
    names = scheduler_names(hosts.split(), {node: node for node in nodes.split()})
    assert list(names.values()) == expected.split()


@pytest.mark.parametrize("pinned", [[], ["n1", "n2"]])
@pytest.mark.parametrize(
    ("one", "two", "aliases"), [("n1.x.org", "n2.x.org", ""), ("r9.x.org", "r3", "r9=n1,r3=n2")]
)
def test_every_host_in_a_record_is_renamed(tmp_path, pinned, one, two, aliases):
    planner = planner_for(Sweep(ranks=[2], items=[1]), load_site("local"))
    (job,) = planner.plan(planner.backlog(planner.points()).pending()).jobs
    job.hosts = pinned
    job.write(tmp_path)
    place, when = {"where": "transfer", "host": two, "to_host": one}, "2026-01-01T00:00:00Z"
    rates = {"send_percent": [9, 100], "receive_percent": [9, 100], "rounds": 1, "usual": 1}
    matrices = {key: [[0, 1], [1, 0]] for key in ["bandwidth", "latency_us"]}
    failure = {"kind": "crash", "time": when, "hosts": [two]}
    printed = {
        "status": "wrong",
        "reason": f"data changed on {two}.",
        "environment": {"hosts": [one, two]},
        "links": {"hosts": f"{two},{one}"} | rates | matrices,
        "dead_links": [[one, two]],
        "soaked": {"start": when, "seconds": 1, "hosts": f"{one},{two}", "failure": failure},
        "corruption": {
            "events": [place | {"rank": 1, "time": when, "seed": 1}],
            "counts": [{"where": "memory", "host": two, "events": 1}],
        },
    }
    marks = ["begin 1.0", "setting SLURM_JOB_NODELIST=n[1-4]", f"hostnames {aliases}", "start 0"]
    marks += [f"record {json.dumps(printed)}", "done", "exit 0"]
    (tmp_path / "job.out").write_text("".join(f"tidesort-{mark}\n" for mark in marks))
    (output := JobOutput(job, tmp_path)).refresh()
    (record,) = output.new_records()
    assert (record.environment["hosts"], record.reason) == (["n1", "n2"], "data changed on n2.")
    assert record.environment["hostnames"] == [one, two]
    assert (record.links.names, record.dead_links) == (["n2", "n1"], [("n1", "n2")])
    assert (record.soaked.hosts, record.soaked.failure.hosts) == ("n[1-2]", ["n2"])
    assert record.corruption.events[0].hosts == ("n2", "n1")
    assert record.corruption.counts[0].hosts == ("n2",)
