import pytest
from support.synthetic import launches, probed

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.comparison import compare
from tidesort.analysis.verdicts.curves import UNITS
from tidesort.analysis.verdicts.proposal import proposed_rules
from tidesort.library import resources
from tidesort.schema.limits import Limits
from tidesort.schema.runs import Run, read_run

STEADY = [1.0, 1.01, 0.99, 1.02, 0.98]
BANDWIDTH = {"probe": "bandwidth", "unit": "MB/s", "values": (8, 10_000)}
NETWORK = read_run(resources.DATA / "reference/network")


def probes(factor=1, count=5, **fields):
    return [probed(factor * each, **fields) for each in STEADY[:count]]


def judged(records, **rule):
    return accept(Run(records), Limits(limits=[rule]))


@pytest.mark.parametrize(
    ("factor", "count", "fields", "verdict", "ratio"),
    [
        (10, 5, {}, "slower", 10),
        (10, 1, {}, "slower", 10),
        (2, 1, {}, "too noisy", 2),
        (1.2, 5, {}, "slower", 1.2),
        (1, 5, {}, "same", 1),
        (0.5, 5, BANDWIDTH, "slower", 2),
        (2, 5, BANDWIDTH, "faster", 0.5),
        (0, 5, {"probe": "overlap", "unit": "%", "values": (40, 40)}, "slower", 1.25),
    ],
)
def test_probes_are_compared_like_sorts(factor, count, fields, verdict, ratio):
    runs = (Run(probes(each, count, **fields)) for each in (1, factor))
    (point,) = compare(*runs).points
    assert (point.verdict, point.ratio) == (verdict, pytest.approx(ratio, rel=1e-3))


def test_a_slow_small_message_is_not_hidden_by_the_large_ones():
    (point,) = compare(Run(probes()), Run(probes(values=(2, 100)))).points
    assert point.verdict == "slower"


def test_a_path_that_is_gone_is_missing():
    both = probes(paths=("inside a node", "across nodes"))
    (gone,) = compare(Run(both), Run(probes(paths=["inside a node"]))).unjudged
    assert (gone.status, "its send across nodes" in gone.reason) == ("missing", True)


@pytest.mark.parametrize(
    ("where", "name", "value"),
    [
        ({"probe": "latency"}, "max_time_s", 1e-6),
        ({"probe": "Latency", "bytes": 2**20, "operation": "send"}, "max_time_s", 1e-4),
        ({"probe": "bandwidth"}, "min_bytes_per_s", 1e10),
        ({}, "max_time_s", 3),
        ({"nodes": 2}, "max_time_s", 3),
    ],
)
def test_only_a_rule_that_names_a_probe_covers_it(where, name, value):
    records = [*probes(nodes=2), *probes(**BANDWIDTH), *launches(3, nodes=2)]
    for factor, status in ((1.1, 0), (0.9, 1)):
        limit = value * factor if name.startswith("max") else round(value / factor)
        result = judged(records, where=where, **{name: limit})
        assert [check.value for check in result.checks] == [pytest.approx(value)]
        assert result.exit_status == status


@pytest.mark.parametrize(
    ("where", "reason"),
    [
        ({"probe": "bandwidth"}, "measures MB/s"),
        ({"probe": "bandwidth", "bytes": 9}, "no timed point"),
        ({"probe": "bandwidth", "nodes": 3}, "no timed point"),
        ({}, "no timed point"),
    ],
)
def test_a_limit_that_a_probe_cannot_show_fails(where, reason):
    result = judged(probes(nodes=2, **BANDWIDTH), where=where, max_time_s=1)
    assert (result.exit_status, reason in result.unshown[0].reason) == (1, True)


def test_on_several_nodes_limits_are_for_the_network():
    both = probes(paths=("inside a node", "across nodes"))
    (check,) = judged(both, where={"probe": "latency"}, max_time_s=1).checks
    assert check.curve.where == "across nodes"


def test_a_probe_names_a_slow_host():
    factors = {"a": 1, "b": 1.01, "c": 2, "d": 0.99}
    records = [probed(each, environment={"hosts": [host]}) for host, each in factors.items()]
    assert accept(Run(records)).bad_hosts == ["c"]


def test_the_stored_probes_write_limits_that_they_meet_and_slower_ones_miss():
    assert {record.unit for record in NETWORK.records} == set(UNITS)
    limits = Limits(limits=proposed_rules(accept(NETWORK).probes))
    assert accept(NETWORK, limits).exit_status == 0
    slower = Run(
        [
            r.model_copy(
                update={
                    "samples": [s.model_copy(update={"value": s.value * 10}) for s in r.samples]
                }
            )
            if r.probe == "latency"
            else r
            for r in NETWORK.records
        ]
    )
    assert {c.point.probe for c in accept(slower, limits).checks if not c.holds} == {"latency"}
    points = compare(NETWORK, slower).points
    assert {each.point.probe for each in points if each.verdict == "slower"} == {"latency"}
