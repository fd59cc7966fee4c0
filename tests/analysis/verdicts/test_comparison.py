import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support.synthetic import launches, record, sweep

from tidesort.analysis.verdicts.comparison import compare
from tidesort.analysis.verdicts.environment import Difference
from tidesort.analysis.verdicts.noise import confirmed
from tidesort.report.verdicts.comparison import comparison_document
from tidesort.schema.runs import Run

STEADY = np.array([1.0, 1.01, 0.99, 1.02, 0.98])


def judged(base, new, tolerance=0.05, **fields):
    runs = (Run(launches(*times, **fields)) for times in (base, new))
    (point,) = compare(*runs, tolerance).points
    return point


@pytest.mark.parametrize(
    ("factor", "tolerance", "verdict"),
    [
        (1, 0.05, "same"),
        (1.04, 0.05, "same"),
        (1.15, 0.05, "slower"),
        (1.25, 0.3, "same"),
        (0.8, 0.05, "faster"),
    ],
)
def test_verdicts(factor, tolerance, verdict):
    point = judged(STEADY, STEADY * factor, tolerance)
    assert (point.verdict, point.ratio) == (verdict, pytest.approx(factor))


@pytest.mark.parametrize(("sizes", "trim"), [((4, 6), 0), ((8, 9), 0.125), ((13, 14), 0.16)])
def test_the_interval_is_scipys_for_yuens_test(sizes, trim):
    rng = np.random.default_rng(0)
    base, new = (rng.lognormal(0, 0.1, size) for size in sizes)
    test = stats.ttest_ind(np.log(new), np.log(base), equal_var=False, trim=trim)
    assert judged(base, new).interval == pytest.approx(tuple(np.exp(test.confidence_interval())))


def test_holm_stops_at_the_first_test_that_fails():
    assert confirmed([0.009, 0.003, 0.006]) == [False, True, False]
    assert confirmed([0.009, 0.003, 0.004]) == [True, True, True]


def test_repetitions_and_copies_of_one_launch_are_no_evidence():
    base, new = (record(total_s=list(STEADY * factor) * 20) for factor in (1, 2))
    comparison = compare(Run([base] * 8), Run([new] * 8))
    (point,) = comparison.points
    assert (point.verdict, point.interval, point.more_launches) == ("too noisy", None, (2, 2))
    assert comparison.exit_status == 3


def test_one_new_launch_can_clear_a_point_but_not_condemn_it():
    assert judged(STEADY, [1.01]).verdict == "same"
    point = judged(STEADY, [2.0])
    assert (point.verdict, point.more_launches) == ("too noisy", (0, 2))


def test_a_likely_but_unproven_slowdown_is_not_called_the_same():
    point = judged([1, 1.1, 0.9], [1.3, 1.4, 1.2])
    assert point.interval[0] > 1
    assert point.verdict == "too noisy"


def test_one_stray_launch_does_not_hide_a_regression():
    base = [*STEADY, 1, 1, 2]
    assert judged(base, [1.2 * time for time in base]).verdict == "slower"


def test_the_launches_asked_for_settle_it():
    rng = np.random.default_rng(7)
    settled = []
    while len(settled) < 100:
        base, new = rng.lognormal(0, 0.2, (2, 1000))
        if needed := judged(base[:6], new[:6]).launches_needed:
            assert needed > 6
            settled.append(judged(base[:needed], new[:needed]).verdict != "too noisy")
    assert np.mean(settled) >= 0.6


def test_the_phase_is_the_one_that_cost_most_seconds():
    new = [record(time * 1.3, np.array([0.5, 0.02, 0.05, 0.53, 0.2]) / 1.3) for time in STEADY]
    (point,) = compare(Run(launches(*STEADY)), Run(new)).points
    assert (point.verdict, point.phase) == ("slower", "exchange")


def test_a_simulation_needs_one_launch():
    assert judged([1], [1.06], origin="simulated").verdict == "slower"
    assert judged([1], [1.05], origin="simulated").verdict == "same"
    assert judged([1], [2], origin="published", status="unchecked").verdict == "too noisy"


def test_origins_are_never_matched():
    comparison = compare(Run(launches(*STEADY)), Run(launches(*STEADY, origin="simulated")))
    assert comparison.points == []
    assert [each.status for each in comparison.unjudged] == ["new", "missing"]


def test_machines_are_matched_by_name_only_among_several():
    a, b = launches(*STEADY, machine="a"), launches(*STEADY * 2, machine="b")
    assert [each.verdict for each in compare(Run(a), Run(b)).points] == ["slower"]
    assert [each.verdict for each in compare(Run(a + b), Run(b + a)).points] == ["same", "same"]


@pytest.mark.parametrize(
    ("extra", "status", "exit_status"),
    [
        ([], "missing", 1),
        ([record(ranks=4), record(ranks=4, status="wrong")], "wrong", 1),
        ([record(ranks=4, status="failed", total_s=[])], "failed", 1),
        ([record(ranks=4, status="skipped", total_s=[])], "skipped", 0),
        ([record(9, ranks=4, oversubscribed=True)], "untimed", 0),
    ],
)
def test_points_without_a_time(extra, status, exit_status):
    base = launches(*STEADY) + launches(*STEADY, ranks=4)
    comparison = compare(Run(base), Run(launches(*STEADY) + extra))
    assert [each.status for each in comparison.unjudged] == [status]
    assert comparison.exit_status == exit_status


def test_a_point_that_the_sweep_expected_is_missing():
    base = launches(*STEADY)
    comparison = compare(Run(base), Run(base, [record(ranks=4).point]))
    assert comparison_document(comparison).headline.text == "Failed: 1 same, 1 missing."


def test_nothing_to_compare_fails():
    run = Run(launches(*STEADY, oversubscribed=True))
    assert compare(run, run).exit_status == compare(Run([]), Run([])).exit_status == 1


def test_changes_in_the_environment():
    def run(node, mpi, tls):
        job = {"started": node, "job_id": node, "nodelist": node, "hosts": [node]}
        job["launcher"] = f"srun --nodelist={node} --mpi=pmix"
        settings = {"UCX_TLS": tls, "FI_PROVIDER": "cxi"}
        return Run([record(environment=job | {"mpi": mpi, "cpu": "x", "settings": settings})])

    assert compare(run("a", "4.1", "rc"), run("b", "5.0", "tcp")).environment == [
        Difference("mpi", ("4.1",), ("5.0",)),
        Difference("settings.UCX_TLS", ("rc",), ("tcp",)),
    ]


def test_a_point_that_the_sweep_launches_once_is_listed_and_not_judged():
    def run(time):
        records = [*launches(*STEADY), record(time, backend="merge")]
        points = [records[0].point, records[-1].point]
        return Run(records, points, launches=len(STEADY), once=points[1:])

    comparison = compare(run(1), run(1.5))
    assert comparison.exit_status == 0
    assert (
        comparison_document(comparison).headline.text == "No regression: 1 same, 1 launched once."
    )
    assert "ratio of 1.50" in comparison.unjudged[0].reason


def test_a_run_is_the_same_as_itself():
    run = sweep(np.random.default_rng(0))
    assert {(each.verdict, each.ratio) for each in compare(run, run).points} == {("same", 1)}


TIMES = st.lists(st.floats(0, 1e5), min_size=1, max_size=12)


@given(TIMES, TIMES)
@settings(max_examples=100, derandomize=True, deadline=None, database=None)
def test_swapping_the_runs_mirrors_the_verdict(base, new):
    forth, back = judged(base, new), judged(new, base)
    assert forth.ratio * back.ratio == pytest.approx(1)
    assert (forth.verdict == "slower") == (back.verdict == "faster")
    assert (forth.verdict == "too noisy") == (sum(forth.more_launches) > 0)


def test_across_versions_of_the_sort_only_totals_are_judged():
    moved = np.array([0.1, 0.02, 0.001, 0.279, 0.6])
    base = Run(launches(*STEADY))
    assert compare(base, Run(launches(*STEADY, shares=moved, algorithm=2))).exit_status == 0
    slower = compare(base, Run(launches(*STEADY * 1.3, shares=moved, algorithm=2)))
    assert [(each.verdict, each.phase) for each in slower.points] == [("slower", None)]
    assert slower.environment == [Difference("algorithm", ("1",), ("2",))]
