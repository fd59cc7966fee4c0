"""Naming the host that explains the data that changed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import record
from support.soak_records import changed, soak

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.nodes import node_rows
from tidesort.report.runs import problems
from tidesort.report.verdicts.acceptance import acceptance_document
from tidesort.schema.limits import Limits
from tidesort.schema.runs import Run

FIRST, SECOND = "n[1-4]", "n[5-8]"


def named(run):
    return {each.hosts for each in accept(run).blame.culprits}


def headline(run):
    return acceptance_document(accept(run)).headline.text


def with_events(*places):
    """Each in an interval of its own, so that only the pooled events can name a host."""
    changes = {(FIRST, index): {"wrong": [place]} for index, place in enumerate(places)}
    return soak([FIRST], max(len(places), 1), changes=changes)


def transfers(text):
    return [(f"n{way[0]}", f"n{way[1]}") for way in text.split()]


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ([], []),
        (["n2"], ["n2"]),
        (transfers("33"), ["n3"]),
        (transfers("21"), ["n1 n2"]),
        (transfers("21 21 12"), ["n1 n2"]),
        (transfers("21 23"), ["n2"]),
        (transfers("21 32"), ["n2"]),
        (transfers("12 34"), ["n1 n2", "n3 n4"]),
        # Two bad senders: n3 and n4 have two partners each, and are sound.
        (transfers("12 13 14 21 23 24"), ["n1", "n2"]),
        # Either n1 and n2 are bad, or n3 and n4.
        (transfers("13 14 23 24"), ["n1 n3", "n1 n4", "n2 n3", "n2 n4"]),
        # One partner of n3 is known to be bad, so it has only one that counts.
        (["n1", *transfers("13 23")], ["n1", "n2 n3"]),
    ],
)
def test_the_host_that_explains_the_events_is_named_and_else_the_pair(places, expected):
    run = with_events(*places)
    assert named(run) == {tuple(each.split()) for each in expected}
    assert accept(run).bad_hosts == [each for each in expected if " " not in each]
    assert accept(run).exit_status == (1 if places else 0)


@given(st.integers(1, 4), st.lists(st.tuples(st.integers(1, 3), st.booleans()), min_size=1))
def test_one_flaky_nic_never_gets_another_host_named(bad, events):
    ways = [(f"n{bad}", f"n{(bad + shift - 1) % 4 + 1}") for shift, _ in events]
    places = [way if sends else way[::-1] for way, (_, sends) in zip(ways, events, strict=True)]
    assert accept(with_events(*places)).bad_hosts == ([f"n{bad}"] if len(set(ways)) > 1 else [])


def test_node_sets_that_are_all_wrong_in_the_same_way_name_the_software():
    def both(first, second):
        return soak(changes={(FIRST, 0): {"wrong": first}, (SECOND, 3): {"wrong": second}})

    for run in (both(["n2"], ["n6"]), both(transfers("21 23"), transfers("65 67"))):
        assert (named(run), accept(run).exit_status) == (set(), 1)
        assert "the software is suspect" in headline(run)
        assert {row.state for row in node_rows(run, accept(run))} == {"inconclusive"}
    for run in (both(["n2"], transfers("65 67")), both(["n2", "n3"], [])):
        assert len(accept(run).bad_hosts) == 2
        assert "software" not in headline(run)
    assert "software" in headline(with_events("n1", "n2", "n3", "n4"))


def test_the_events_of_a_launch_that_was_lost_still_count():
    run = soak(changes={(FIRST, 1): {"failure": ["hang"], "corruption": changed("n2")}})
    assert accept(run).bad_hosts == ["n2"]
    assert accept(run, Limits(soak={"max_failures": 5})).exit_status == 1


def test_a_host_that_is_in_every_wrong_set_is_no_fault_of_the_software():
    changes = {(FIRST, 0): {"wrong": ["n3"]}, ("n[3-6]", 0): {"wrong": ["n3"]}}
    assert accept(soak([FIRST, "n[3-6]"], changes=changes)).bad_hosts == ["n3"]


def on(hosts, **fields):
    return record(ranks=4, nodes=4, environment={"hosts": [f"n{n}" for n in hosts]}, **fields)


def test_a_checked_rerun_names_the_host_by_the_schedulers_name(tmp_path):
    wrong = on(range(1, 5), status="wrong", reason="the items differ", log="job.log")
    again = {"checked": True, "rerun_of": wrong.launch}
    events = changed(("n2.cluster", "n1.cluster"), ("n2.cluster", "n4.cluster"))
    run = Run([wrong, on(range(1, 5), status="wrong", corruption=events, **again)])
    assert headline(run).startswith("Not accepted: 1 host corrupts data (n2)")
    assert "n2: data changed in transfers with 2 partners (n[1,4])" in "\n".join(
        problems(run, tmp_path, None)
    )
    states = {row.host: (row.state, row.errors) for row in node_rows(run, accept(run))}
    assert states == dict.fromkeys(["n1", "n3", "n4"], ("healthy", 0)) | {"n2": ("corrupt", 2)}

    unrepeated = Run([wrong, on(range(1, 5), **again)])
    assert (named(unrepeated), accept(unrepeated).exit_status) == (set(), 1)
    assert "software" not in headline(unrepeated)
    assert "software" in headline(Run([wrong, on(range(1, 5), status="wrong", **again)]))


def test_a_probe_with_wrong_data_names_its_pair():
    probe = {"kind": "probe", "probe": "bandwidth", "total_s": [], "status": "wrong"}
    run = Run([on(range(1, 5), corruption=changed(("n3", "n1")), **probe)])
    assert "data changed between n1 and n3" in headline(run)
    assert accept(run).bad_hosts == []


@pytest.mark.parametrize(
    ("dead", "words", "bad"),
    [("12", "the link is dead between n1 and n2", []), ("12 32", "a dead link (n2)", ["n2"])],
)
def test_a_dead_link_names_its_host_or_its_pair(dead, words, bad):
    probe = {"kind": "probe", "probe": "links", "total_s": [], "status": "failed"}
    run = Run([on(range(1, 5), dead_links=transfers(dead), **probe)])
    assert words in headline(run)
    assert accept(run).bad_hosts == bad
