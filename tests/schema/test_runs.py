"""The one rule for the state of a point."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.synthetic import launches, record

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.comparison import compare
from tidesort.report.runs import case_of
from tidesort.report.sections.verdict import correctness
from tidesort.schema.records import Record
from tidesort.schema.runs import BAD, Run

POINT = record().point


def skipped():
    return record(status="skipped", reason="over the budget", total_s=[])


def on(host, **fields):
    return record(environment={"hosts": [host]}, **fields)


@pytest.mark.parametrize(
    ("records", "state", "reason"),
    [
        (launches(1, 1), "verified", ""),
        (launches(1, 1, status="unchecked"), "unchecked", ""),
        ([skipped(), *launches(1, 1)], "verified", ""),
        ([record(), skipped()], "verified", "only 1 of 2 launches ran: over the budget"),
        ([record(), record(status="unchecked")], "unchecked", ""),
        ([record(launch="a", status=s, reason=s) for s in ("failed", "wrong")], "wrong", "wrong"),
        ([record(), record(launch="a"), record(launch="a", status="skipped")], "verified", ""),
        ([skipped()], "skipped", "over the budget"),
        ([], "missing", "no launch ran"),
        ([record()], "missing", "only 1 of 2 launches ran"),
        ([record()] * 3, "missing", "only 1 of 2 launches ran"),
        ([record(status="failed", reason="died"), *launches(1, 1)], "failed", "died"),
        ([record(status="wrong", reason="order"), record(status="failed")], "wrong", "order"),
        (
            [record(launch="a", status="wrong", reason="order"), record(launch="a")],
            "wrong",
            "order",
        ),
    ],
)
def test_the_state_of_a_point_that_needs_two_launches(records, state, reason):
    (result,) = Run(records, [POINT], launches=2).results
    assert (result.state, result.reason) == (state, reason)


def test_an_older_skip_does_not_excuse_a_launch_that_was_lost():
    (result,) = Run([skipped()], [POINT], unfinished={POINT: "its job was cut short"}).results
    assert (result.state, result.reason) == ("missing", "its job was cut short")


def test_a_screen_needs_its_launches_on_every_host():
    records = [on("a.cluster"), on("A"), on("b"), on("b"), on("c")]
    (result,) = Run(records, [POINT], ["a", "b", "c"], launches=2).results
    assert (result.state, result.reason) == ("missing", "too few launches ran on c")
    assert Run([*records, on("c")], [POINT], ["a", "b", "c"], launches=2).in_state("verified")


def test_hosts_that_differ_only_in_their_domain_stay_apart():
    (result,) = Run([on("n.rack1"), on("n.rack1")], [POINT], ["n.rack1", "n.rack2"]).results
    assert result.reason == "too few launches ran on n.rack2"


STATUSES = st.sampled_from(["verified", "verified", "wrong", "failed", "skipped"])


@given(
    st.lists(st.tuples(st.integers(1, 3), STATUSES), max_size=8), st.integers(1, 3), st.randoms()
)
def test_copies_and_order_change_nothing_and_every_command_agrees(drawn, wanted, random):
    records = [record(ranks=ranks, status=status) for ranks, status in drawn]
    expected = [record(ranks=ranks).point for ranks in (1, 2)]
    run = Run(records, expected, launches=wanted)
    copied = Run(random.sample(records * 2, 2 * len(records)), expected, launches=wanted)
    assert {r.point: r.state for r in copied.results} == {r.point: r.state for r in run.results}
    assert copied.tally() == run.tally()

    bad = {result.point for result in run.in_state(*BAD)}
    assert {each.point for each in accept(copied).unjudged if each.fails} == bad
    assert {each.point for each in compare(run, copied).unjudged if each.fails} == bad
    assert (correctness(copied).tone == "bad") == bool(bad)
    broken = {
        case.name for case in map(case_of, copied.results) if case.status in ("failure", "error")
    }
    assert broken == {point.label() for point in bad}


def test_accept_says_that_launches_were_skipped():
    acceptance = accept(Run([record(), skipped()], [POINT], launches=2))
    assert [each.reason for each in acceptance.unjudged] == [
        "only 1 of 2 launches ran: over the budget"
    ]
    assert acceptance.exit_status == 0


@pytest.mark.parametrize("fault", ["slow:1:5", "slow:1:.5e1", "slow:+1:5e+00"])
def test_a_record_opens_with_any_fault_that_the_driver_takes(fault):
    stored = Record.model_validate_json(record(inject=fault).line()).inject
    assert (stored, stored.kind, stored.rank, stored.slowdown) == (fault, "slow", 1, 5)
