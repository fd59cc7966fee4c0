"""Sizes as shares of a machine, and the choice among a site's partitions."""

import re

import pytest

from tidesort.cli import doctor
from tidesort.harness.launch import schedulers
from tidesort.harness.plan.planner import Planner
from tidesort.harness.preparation import manifest_for, whole_plan
from tidesort.library.errors import InputError
from tidesort.schema import yamlfile
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep, load_sweep

NODE = {"scheduler": "slurm", "cores_per_node": 128, "memory_per_node": "256GiB"}
QUEUES = [
    {"name": "debug", "qos": "quick", "max_nodes": 4, "max_time": "30m", "max_jobs": 1},
    {"name": "small", "max_nodes": 16},
    {"name": "large", "min_nodes": 64, "max_nodes": 512, "max_time": "12h"},
]
SITE = Site(**NODE, qos="normal", max_time="2h", partitions=QUEUES)


def plan(site, allocation=(), **sweep):
    planner = Planner(Sweep(**{"items": 1} | sweep), site, allocation)
    return planner.plan(planner.backlog(planner.points()).pending())


@pytest.mark.parametrize(
    ("nodes", "total", "expected"),
    [
        ("95%", None, 1900),
        ("95 %", 2001, 1901),
        ("7%", 2100, 147),
        ("0.01%", None, 1),
        ("MAX", 4000, 2000),
    ],
)
@pytest.mark.parametrize("kind", [{"items": 1}, {"probes": "latency"}])
def test_a_share_of_the_nodes_rounds_up(nodes, total, expected, kind):
    sweep = Sweep(nodes=nodes, **kind)
    (point,) = Planner(sweep, Site(**NODE, max_nodes=2000, total_nodes=total)).points()
    assert point.ranks == 128 * expected
    assert Sweep.model_validate_json(sweep.model_dump_json(exclude_unset=True)) == sweep


def test_max_nodes_still_bounds_a_job():
    made = plan(Site(**NODE, max_nodes=512, total_nodes=2048), nodes="25%, 95%")
    assert [job.placement.nodes for job in made.jobs] == [512]
    assert list(made.set_aside.values()) == ["needs 1,946 nodes, and the site allows 512"]


@pytest.mark.parametrize("placement", [{"nodes": 2}, {"nodes": 2, "threads": 8}, {"ranks": 4}])
def test_a_share_of_the_memory_is_for_the_items_and_scratch_must_fit_too(placement):
    made = plan(Site(**NODE, max_nodes=2), items="25%, 50%", shapes="8/8, 40/16", **placement)
    (job,) = made.jobs
    held = [
        t.point.items_per_rank * t.point.item_bytes * job.placement.ranks_per_node
        for t in job.trials
    ]
    assert held == pytest.approx([64 * 2**30] * 2)
    assert ["scratch included" in reason for reason in made.set_aside.values()] == [True] * 2


@pytest.mark.parametrize(
    ("model", "fields", "message"),
    [
        (Sweep, {"nodes": "0%", "items": 1}, "above 0% and up to 100%"),
        (Sweep, {"nodes": 1, "items": "101%"}, "above 0% and up to 100%"),
        (Sweep, {"nodes": "2,5%", "items": 1}, "like 95% or 2.5%"),
        (Site, NODE | {"max_nodes": 8, "total_nodes": 4}, "cannot be below max_nodes"),
        (Site, NODE | {"partitions": ["a"]}, "needs max_nodes"),
        (Site, NODE | {"partitions": {"a": {}}}, "must be a list"),
        (
            Site,
            NODE | {"partitions": [{"min_nodes": 3, "max_nodes": 2}]},
            "partitions[0]: min_nodes is above",
        ),
        (Site, NODE | {"scheduler": "pbs", "partitions": QUEUES}, "takes no 'qos'"),
        (Site, {"partitions": QUEUES}, "takes no 'partitions'"),
    ],
)
def test_a_wrong_size_or_partition_is_refused(model, fields, message):
    with pytest.raises(InputError, match=re.escape(message)):
        yamlfile.validate(fields, model, "file")


def test_a_job_goes_to_the_first_partition_that_fits():
    made = plan(SITE, nodes=[4, 5, 32, "max", 513])
    seen = [SITE.within(job.partition) for job in made.jobs]
    assert [(s.partition, s.qos, s.max_time, s.max_jobs) for s in seen] == [
        ("debug", "quick", 1800, 1),
        ("small", "normal", 7200, 4),
        ("large", "normal", 43200, 4),
    ]
    assert list(made.set_aside.values()) == [
        "needs 32 nodes, and no partition takes a job of that size",
        "needs 513 nodes, and the site allows 512",
    ]
    assert {"--partition=debug", "--qos=quick"} <= set(schedulers.options(made.jobs[0], SITE, "."))
    assert Site.model_validate_json(SITE.model_dump_json()) == SITE


@pytest.mark.parametrize(
    ("timeout", "name", "limit"),
    [("20m", "debug", 1320), ("1h", "small", 3720), ("5h", "small", 7200)],
)
def test_a_long_job_passes_over_a_short_partition(timeout, name, limit):
    (job,) = plan(SITE, nodes=1, timeout=timeout).jobs
    assert (job.partition.name, job.time_limit_s) == (name, limit)


@pytest.mark.parametrize(
    ("partitions", "nodes"),
    [(QUEUES, 2), ([{"max_nodes": 1}, QUEUES[2]], 64), ([{"max_nodes": 1}], 1)],
)
def test_doctor_asks_for_a_job_that_a_partition_takes(partitions, nodes):
    assert doctor._nodes(Site(**NODE, partitions=partitions)) == nodes


@pytest.mark.parametrize(
    "partitions",
    [
        [{"name": "small", "max_nodes": 64}, {"name": "large", "min_nodes": 400}],
        [{"name": "some", "min_nodes": 16}],
        [{"name": "large", "min_nodes": 400}],
    ],
)
def test_each_job_of_a_screen_goes_to_a_partition_that_takes_it(partitions):
    site = Site(**NODE, max_nodes=2000, partitions=partitions, nodelist="n[1-1030]")
    planner = Planner(load_sweep("screen"), site)
    made = whole_plan(planner, manifest := manifest_for(planner))
    assert not made.set_aside
    assert all(job.partition.takes(job.placement.nodes) for job in made.jobs)
    for point in manifest.points:
        tested = {host for job in made.jobs if job.trials[0].point == point for host in job.hosts}
        assert len(tested) == 1030


def test_partitions_do_not_apply_inside_an_allocation():
    (job,) = plan(SITE, [f"n{number}" for number in range(32)], nodes="max").jobs
    assert (job.placement.nodes, job.partition) == (32, None)
