"""The verdict on links: from the driver under SimGrid, and from made-up rates."""

import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from support.commands import saved, tidesort
from support.links import named, own_link, simulated
from support.loopback_slurm import SITE
from support.records import record, write
from support.simulations import PLAIN, simgrid

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.comparison import compare
from tidesort.analysis.verdicts.nodes import node_rows
from tidesort.analysis.verdicts.trend import trend
from tidesort.harness.preparation import manifest_for, planner_for, whole_plan
from tidesort.report.sections.links import links
from tidesort.report.verdicts.acceptance import acceptance_document
from tidesort.report.verdicts.comparison import comparison_document
from tidesort.report.verdicts.trend import trend_document
from tidesort.schema.hostlists import fold
from tidesort.schema.limits import Limits
from tidesort.schema.runs import Run
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep, load_sweep

USUAL = 1000


def hosts(*numbers):
    return tuple(sorted(f"node{number}" for number in numbers))


@simgrid
@pytest.mark.long
def test_three_links_at_half_speed_among_256_are_named_in_a_few_rounds(tmp_path):
    # On a torus, most pairs of a round slow each other.
    found = simulated(tmp_path, 256, [0, 200, 201], topology="torus")
    assert named(found) == {own_link(host) for host in hosts(0, 200, 201)}
    assert found.links.rounds <= 16
    assert found.links.names == [f"node{number}" for number in range(256)]
    assert found.links.send_percent[200] == pytest.approx(50, abs=3)
    judged = tidesort("accept", write(tmp_path, [found]), "--json", "--bad-hosts", tmp_path / "bad")
    assert (judged.returncode, (tmp_path / "bad").read_text()) == (1, "node[0,200-201]\n")
    assert {link["origin"] for link in json.loads(judged.stdout)["slow_links"]} == {"simulated"}


@simgrid
@pytest.mark.parametrize("nodes", [9, 100])
def test_a_link_between_groups_is_told_from_a_nodes_own(tmp_path, nodes):
    first = nodes * 2 // 3
    groups = {"nodes": first, "bandwidth": "0.5 GB/s", "latency": "5 us"}
    found = simulated(tmp_path, nodes, [1], groups=groups)
    sides = (hosts(*range(first, nodes)), ())
    assert named(found) == {own_link("node1"), ("groups", *sides, True, True)}
    if nodes == 9:
        assert sum(rate > 0 for row in found.links.bandwidth for rate in row) == 9 * 8


@simgrid
def test_links_checks_its_data(tmp_path):
    machine = saved(tmp_path / "m.yaml", **PLAIN)
    done = tidesort("probe", "links", "--simulate", machine, "--nodes", 4, "--inject", "payload")
    assert (done.returncode, "got wrong data" in done.stderr) == (1, True)


@simgrid
@pytest.mark.large
def test_a_record_of_10000_nodes_is_small_and_names_the_last(tmp_path):
    found = simulated(tmp_path, 10_000, [9999])
    assert named(found) == {own_link("node9999")}
    assert len(found.line()) < 100_000


def launch(names, rate, pairs=None, **changes):
    """What the driver would record if `rate(sender, receiver)` were so. Slow pairs run alone."""
    nodes = range(len(names))
    ways = pairs or itertools.permutations(nodes, 2)
    rates = {(a, b): rate(names[a], names[b]) for a, b in ways}
    own = [[0] * len(names), [0] * len(names)]
    for way, value in rates.items():
        for end, node in zip(own, way, strict=True):
            end[node] = max(end[node], round(100 * value / USUAL))
    band = -(-len(names) // 32) if pairs else 1
    matrix = [[rates.get((a, b), 0) for b in nodes[::band]] for a in nodes[::band]]
    fields = {"hosts": ",".join(names), "rounds": 1, "usual": USUAL, "band": band}
    fields |= {"send_percent": own[0], "receive_percent": own[1]}
    fields |= {"bandwidth": matrix, "latency_us": matrix}
    fields["alone"] = [(*way, value) for way, value in rates.items() if value < 0.8 * USUAL]
    sample = {"operation": "stream", "where": "across nodes", "senders": 1, "buffer": "reused"}
    probed = {"samples": [sample | {"bytes": 2**20, "value": USUAL}], "unit": "MB/s"}
    probed |= {"kind": "probe", "probe": "links", "total_s": [], "links": fields | changes}
    return record(ranks=len(names), items=0, **probed)


def halving(is_slow):
    return lambda sender, receiver: USUAL / (2 if is_slow(sender, receiver) else 1)


def is_never(*way):
    return False


def touches(*names):
    return lambda *way: any(name in way for name in names)


@settings(max_examples=60)
@given(st.integers(3, 14), st.integers(2, 14), st.sampled_from(["out", "in", "out in"]), st.data())
def test_a_screen_names_any_slow_host_whatever_a_job_may_take(count, max_nodes, ways, data):
    names, ways = hosts(*range(count)), ways.split()
    bad = data.draw(st.sampled_from(names))
    planner = planner_for(
        load_sweep("screen"), Site(**SITE | {"max_nodes": max_nodes, "nodelist": fold(names)})
    )
    jobs = whole_plan(planner, manifest_for(planner)).jobs
    sets = [each.hosts for job in jobs for each in job.steps or [job] if job.trials[0].point.probe]
    assert {host for each in sets for host in each} == set(names)
    assert max(map(len, sets)) <= min(max_nodes, count - (count > 4))
    rate = halving(lambda a, b: ("out" in ways and a == bad) or ("in" in ways and b == bad))
    assert named(*(launch(each, rate) for each in sets)) == {own_link(bad, ways)}
    assert not named(*(launch(each, lambda *_: USUAL) for each in sets))


def test_a_resumed_screen_keeps_the_size_of_its_links_while_that_fits():
    site = Site(**SITE | {"max_nodes": 100, "nodelist": "n[1-50]"})
    first = manifest_for(planner_for(load_sweep("screen"), site))
    for excluded, size in (("n1", 32), ("n[1-18]", 32), ("n[1-19]", 16), ("n[1-47]", 3)):
        fewer = planner_for(load_sweep("screen"), site.model_copy(update={"exclude": excluded}))
        resumed = manifest_for(fewer, first.points, first.hosts)
        assert {point.ranks for point in resumed.points if point.probe} == {size}


def test_acceptance_pays_for_the_links_of_a_large_machine():
    site = Site(**SITE | {"cores_per_node": 64, "memory_per_node": "256GiB", "max_nodes": 2000})
    planner = planner_for(load_sweep("acceptance"), site)
    jobs = whole_plan(planner, manifest_for(planner)).jobs
    assert {job.trials[0].point.probe for job in jobs if job.placement.nodes == 2000} == {
        None,
        "links",
    }


@pytest.mark.parametrize(
    ("fields", "nodes"),
    [
        ({"probes": "links", "ranks": 5}, [5]),
        ({"probes": "links", "nodes": "auto"}, [6]),
        ({"probes": "all", "ranks": 12}, [3]),
        ({"probes": "all", "ranks": 4}, []),
    ],
)
def test_links_has_one_rank_per_node(fields, nodes):
    site = Site(**SITE | {"cores_per_node": 4, "max_nodes": 6})
    points = planner_for(Sweep(**fields), site).points()
    found = [(point.ranks, point.ranks_per_node) for point in points if point.probe == "links"]
    assert found == [(count, 1) for count in nodes]


def test_two_nodes_can_only_name_their_pair():
    found = launch(hosts(1, 2), halving(lambda sender, _: sender == "node2"))
    assert named(found) == {("pair", hosts(2), hosts(1), True, False)}


def test_bad_pairs_in_a_chain_are_no_groups():
    chain = {hosts(1, 2), hosts(2, 3), hosts(3, 4)}
    found = launch(hosts(*range(8)), halving(lambda *way: tuple(sorted(way)) in chain))
    assert named(found) == {("pair", (a,), (b,), True, True) for a, b in chain}


def test_a_slow_link_between_two_of_many_groups_is_one_finding():
    names = [f"node{number}" for number in range(256)]
    ring = [(node, (node + 1) % 256) for node in range(256)]
    crossing = [(32, 128), (33, 140), (45, 141), (46, 150)]
    slow = {(names[a], names[b]) for a, b in crossing}
    found = launch(names, halving(lambda *way: way in slow), ring + crossing)
    sides = (hosts(32, 33, 45, 46), hosts(128, 140, 141, 150))
    assert named(found) == {("groups", *sides, True, False)}


def test_a_pair_is_no_fault_unless_it_is_slow_alone_and_in_most_launches():
    rate = halving(lambda *way: way == hosts(1, 2))
    names = hosts(*range(6))
    assert named(launch(names, rate)) == {("pair", hosts(1), hosts(2), True, False)}
    assert not named(launch(names, rate, alone=[]))
    assert not named(launch(names, rate), launch(names, lambda *_: USUAL))


def test_repeated_launches_count_by_their_median():
    names = hosts(*range(6))
    good, bad = (launch(names, halving(is_slow)) for is_slow in (is_never, touches("node3")))
    again = bad.model_copy(update={"launch": "again"})
    assert named(good, bad, again) == {own_link("node3")}


def ring(count):
    names = [f"node{number}" for number in range(count)]
    ways = [(node, (node + 1) % count) for node in range(count)]
    return names, ways + [way[::-1] for way in ways]


def test_a_large_launch_clears_a_pair_that_it_did_not_list():
    names, ways = ring(128)
    slow = launch(names, halving(lambda *way: way == hosts(10, 11)), ways)
    assert named(slow) == {("pair", hosts(10), hosts(11), True, False)}
    assert not named(slow, launch(names, halving(is_never), ways))
    assert named(slow, launch(names, halving(is_never), ways, not_repeated=1))


def test_a_group_that_several_jobs_share_is_named_once_and_whole():
    names, cabinet = ring(40)[0], hosts(*range(12, 24))
    rate = halving(lambda a, b: (a in cabinet) != (b in cabinet))

    def job(first):
        own = (names * 2)[first : first + 16]
        return launch(own, rate, groups=[int(name in cabinet) for name in own])

    assert named(*map(job, range(0, 40, 8))) == {("groups", cabinet, (), True, True)}


def test_the_headline_says_what_was_not_judged(tmp_path):
    busy = launch(hosts(*range(6)), halving(is_never), not_repeated=7)
    document = acceptance_document(accept(Run([busy])))
    assert "7 pairs of nodes slow beside others" in document.headline.text
    assert document.data["pairs_not_judged"] == 7
    skipped = busy.model_copy(update={"status": "skipped", "links": None, "samples": None})
    headline = acceptance_document(accept(Run([record(), skipped]))).headline.text
    assert "links not measured" in headline


def test_a_limits_file_may_allow_slower_links():
    run = Run([launch(hosts(*range(6)), halving(touches("node3")))])
    assert accept(run, Limits(link_tolerance="45%")).bad_hosts == ["node3"]
    assert accept(run, Limits(link_tolerance="55%")).exit_status == 0
    with pytest.raises(ValidationError, match="20% or more"):
        Limits(link_tolerance="10%")


def test_compare_and_trend_say_which_link_and_since_which_night():
    def night(number, slow):
        return Run([launch(hosts(*range(8)), halving(touches(*slow)))], name=f"night{number}")

    nights = [night(n, ["node1", "node5"] if n == 1 or n >= 4 else ["node1"]) for n in range(8)]
    found = trend_document(trend(nights))
    assert found.data["exit_status"] == 1
    assert "the link of node1 is slow since night0 or before" in found.headline.text
    assert "the link of node5 is slow since night4." in found.headline.text
    assert trend([*nights, night(8, [])]).exit_status == 0
    worse = comparison_document(compare(nights[3], nights[4]))
    assert worse.headline.text.startswith("Regression: 1 node with a slow link (node5)")
    assert not compare(nights[4], nights[5]).links


def test_a_node_just_above_the_line_makes_no_bad_pair():
    def rate(*way):
        return 730 if way == hosts(1, 2) else 770 if "node1" in way else USUAL

    assert not named(launch(hosts(*range(6)), rate))


def test_hosts_get_the_schedulers_names():
    found = launch([f"n{n}.cluster" for n in range(4)], halving(lambda a, _: a == "n2.cluster"))
    pinned = found.model_copy(update={"environment": {"hosts": [f"n{n}" for n in range(4)]}})
    assert named(pinned) == {own_link("n2", ["out"])}


@pytest.mark.parametrize(
    "changes", [{"hosts": "n[1-3]"}, {"alone": [(0, 4, 1)]}, {"band": 2}, {"groups": [0]}]
)
def test_a_record_whose_lists_do_not_fit_is_refused(changes):
    with pytest.raises(ValidationError, match="do not fit"):
        launch(hosts(*range(4)), lambda *_: USUAL, **changes)


def test_the_section_pools_a_screens_sets():
    rate = halving(lambda *way: "node9" in way or set(way) == {"node2", "node3"})
    sets = [[f"node{n}" for n in range(first, first + 8)] for first in (4, 0)]
    summary, table, chart = links([launch(each, rate) for each in sets], in_full=True).blocks
    assert "1 node with a slow link (node9) and 1 slow pair among 12 nodes" in summary.text
    assert [row[:3] for row in table.rows] == [
        ("a node's own link", "node9", "any other node"),
        ("one pair", "node2", "node3"),
    ]
    cells = chart.figure.axes[0].images[0].get_array()
    assert (cells[9, 4], cells[2, 3], cells[10, 11], cells.mask[0, 11]) == (500, 500, USUAL, True)


def test_a_matrix_of_bands_marks_the_row_of_a_slow_sender():
    names = [f"node{number}" for number in range(100)]
    pairs = [(a, (a + shift) % 100) for a in range(100) for shift in (1, 4, 50, 96, 99)]
    found = launch(names, halving(lambda sender, _: sender == "node70"), pairs)
    rows, columns = links([found]).blocks[-1].figure.axes[0].collections
    assert [segment[0, 1] for segment in rows.get_segments()] == [70]
    assert not columns.get_segments()
    headline = acceptance_document(accept(Run([found]))).headline.text
    assert headline.startswith("Not accepted: 1 node with a slow link (node70)")


def with_nics(nodes, is_slow):
    """A launch with four ranks on each node, whose names are like `n1/3`."""
    names = [f"n{node}/{rank}" for node in range(nodes) for rank in range(4)]
    rate = halving(is_slow)
    fields = {"hosts": f"n[0-{nodes - 1}]", "ranks_per_node": 4}
    pairs = [
        way for way in itertools.permutations(range(4 * nodes), 2) if way[0] // 4 != way[1] // 4
    ]
    return launch(names, rate, pairs, **fields)


@pytest.mark.parametrize("nodes", [2, 5])
def test_one_slow_nic_of_four_is_named(nodes):
    run = Run([with_nics(nodes, touches("n1/2"))])
    acceptance = accept(run)
    assert [link.name for link in acceptance.links] == ["the link of n1 (local rank 2)"]
    assert acceptance.bad_hosts == ["n1"]
    assert "slow link (n1, at local rank 2)" in acceptance_document(acceptance).headline.text
    rows = node_rows(run, acceptance)
    assert [(row.state, row.send_bytes_per_s) for row in rows[:2]] == [
        ("healthy", 1e9),
        ("slow link", 0.5e9),
    ]
    assert [text.get_text() for text in links(run.records).blocks[-1].figure.axes[2].texts] == [
        "n1/2"
    ]
    sound = Run([with_nics(nodes, is_never)])
    assert (accept(sound).links, compare(sound, run).links) == ([], acceptance.links)


def test_slow_ranks_add_up_to_their_node_or_their_pair():
    (link,) = accept(Run([with_nics(5, lambda a, b: "n3/" in a + b)])).links
    assert link.name == "the link of n3"
    found = with_nics(5, lambda a, b: {a[:2], b[:2]} == {"n1", "n4"})
    assert named(found) == {("pair", ("n1",), ("n4",), True, True)}
