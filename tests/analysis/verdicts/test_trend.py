import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.synthetic import nights, probed, record

from tidesort.analysis.verdicts.environment import Difference
from tidesort.analysis.verdicts.trend import oldest_first, trend
from tidesort.report.verdicts.trend import trend_document
from tidesort.schema.runs import Run


def judged(factors, points=4, **fields):
    return trend(nights(np.random.default_rng(1), factors, points=points, **fields))


def test_a_change_has_its_night_size_phase_and_cause():
    environments = [{"mpi": "old" if n < 37 else "new", "job_id": n} for n in range(60)]
    found = judged([1] * 37 + [1.15] * 23, 20, environments=environments)
    (change,) = found.changes
    assert (change.run, change.phase, len(change.points)) == ("night37", "exchange", 20)
    assert change.ratio == pytest.approx(1.15, abs=0.01)
    assert change.environment == [Difference("mpi", ("old",), ("new",))]
    assert found.exit_status == 1


@pytest.mark.parametrize(
    ("levels", "changes", "status"),
    [
        ([1, 1, 1], [], 0),
        ([1, 1.02, 1.02], [], 0),
        ([1, 0.7, 0.7], [("night10", False)], 0),
        ([1, 1.3, 1], [("night10", False), ("night20", False)], 0),
        ([1, 1.6, 1.3], [("night10", True), ("night20", False)], 1),
        ([1, 0.6, 0.8], [("night10", False), ("night20", True)], 1),
    ],
)
def test_a_slowdown_stands_until_it_is_undone(levels, changes, status):
    found = judged(np.repeat(levels, 10))
    assert ([(change.run, change.stands) for change in found.changes], found.exit_status) == (
        changes,
        status,
    )


@pytest.mark.parametrize(
    ("slow", "word"), [(0, "No regression"), (2, "No regression yet"), (3, "Regression")]
)
def test_a_change_needs_three_runs_and_is_announced_before(slow, word):
    document = trend_document(judged([1] * 20 + [2] * slow))
    assert document.headline.text.startswith(f"{word}:")
    assert document.data["exit_status"] == (word == "Regression")


def test_points_that_change_on_different_nights_are_two_findings():
    def night(n):
        return Run([record(1 + (n >= at), ranks=at) for at in (8, 14)], name=str(n))

    changes = trend([*map(night, range(20))]).changes
    assert [(change.run, [each.point.ranks for each in change.points]) for change in changes] == [
        ("8", [8]),
        ("14", [14]),
    ]


def test_a_change_behind_lost_nights_may_lie_in_any_of_them():
    runs = nights(np.random.default_rng(1), [1] * 10 + [1.5] * 10, points=2)
    runs[9:11] = [Run([], name="lost9"), Run([], name="lost10")]
    (change,) = trend(runs).changes
    assert (change.run, change.earliest, change.latest) == ("night11", "lost9", "night11")


def test_a_point_that_left_the_sweep_does_not_stand():
    times = [1] * 5 + [2] * 5 + [None] * 3
    runs = [Run([record(ranks=4), *([record(time)] if time else [])]) for time in times]
    assert [trend(runs[:count]).exit_status for count in (10, 13)] == [1, 0]


def test_a_probe_changes_too():
    values = {"probe": "bandwidth", "unit": "MB/s"}
    (change,) = trend([Run([probed(each, **values)]) for each in [1] * 4 + [0.5] * 4]).changes
    assert (change.ratio, change.stands) == (pytest.approx(2), True)


def test_too_few_runs_or_a_bad_last_run_do_not_pass():
    runs = [Run([record()]) for _ in range(6)]
    assert [trend(runs[:count]).exit_status for count in (1, 5, 6)] == [3, 3, 0]
    assert trend([*runs, Run([record(status="wrong")])]).exit_status == 1


def test_runs_are_ordered_by_their_start_and_the_others_keep_their_place():
    runs = [Run([record(environment={"started": f"2025-0{n}"})], name=str(n)) for n in (3, 1, 2)]
    assert [run.name for run in oldest_first([*runs, Run([], name="lost")])] == [*"123", "lost"]
    assert [run.name for run in oldest_first([Run([], name="lost"), *runs])] == ["lost", *"123"]


@pytest.mark.parametrize("lost", [[5], [9], [1, 10], [18, 19, 20]])
def test_lost_nights_in_a_shells_order_do_not_hide_a_regression(lost):
    def night(n):
        timed = record(1.3 if n >= 13 else 1, environment={"started": f"2025-01-{n:02}"})
        return Run([] if n in lost else [timed], name=f"night{n}")

    found = trend(oldest_first(sorted(map(night, range(1, 21)), key=lambda run: run.name)))
    assert ([change.run for change in found.changes], found.exit_status) == (["night13"], 1)


@pytest.mark.parametrize("fields", [{"status": "skipped"}, {"oversubscribed": True}])
def test_a_slowdown_stands_while_its_point_gives_no_time(fields):
    records = [record(time) for time in [1] * 5 + [2] * 5] + [record(**fields)] * 4
    assert trend([Run([record(ranks=4), each]) for each in records]).exit_status == 1


@pytest.mark.parametrize("last", [[], [record(status="skipped")], [record(machine="renamed")]])
def test_a_last_run_without_a_judged_time_does_not_pass(last):
    document = trend_document(trend([*(Run([record()]) for _ in range(8)), Run(last, name="z")]))
    assert (document.exit_status, "the last run, z, timed" in document.headline.text) == (3, True)


@pytest.mark.parametrize(
    ("factors", "status"),
    [
        (np.linspace(1, 1.09, 60), 1),
        (np.linspace(1, 1.4, 60), 1),
        (np.r_[np.ones(30), np.linspace(1, 1.14, 30)], 1),
        (np.repeat([1, 1.03, 1.06, 1.09], 15), 1),
        (np.linspace(1, 1.02, 60), 0),
        (np.linspace(1.09, 1, 60), 0),
        (np.r_[np.linspace(1, 1.09, 55), np.ones(5)], 0),
    ],
)
def test_a_drift_past_the_tolerance_is_a_regression(factors, status):
    found = judged(factors)
    assert found.exit_status == status
    if status:
        drift = max(found.changes, key=lambda change: len(change.points))
        assert (drift.gradual, drift.phase) == (True, "exchange")
        assert drift.ratio == pytest.approx(factors[-1], rel=0.03)
        assert "after a drift from night" in trend_document(found).headline.text


def test_a_slowdown_is_found_although_the_nights_after_it_scatter():
    assert judged([1] * 30 + [1.3, 2.2, 1.6, 1.9, 1.45, 2.6], points=1).exit_status == 1


def test_noise_that_leaves_room_for_a_serious_slowdown_says_what_would_tell():
    document = trend_document(judged([1, 1.4, 0.8, 1.2, 0.9, 1.5, 1.1, 1.3]))
    assert (document.exit_status, document.data["verdict"]) == (3, "too noisy to tell")
    assert "More runs will tell" in document.headline.text


def test_a_streak_in_a_second_mode_is_in_doubt_before_it_is_a_regression():
    def status(streak):
        return trend([Run([record(t)]) for t in [1, 1, 1.3, 1] * 10 + [1.3] * streak]).exit_status

    assert [status(streak) for streak in (2, 4, 8)] == [0, 3, 1]


TIME = st.none() | st.sampled_from([0, 1, 1.01, 2, 1e5])


@given(st.lists(st.tuples(TIME, TIME, st.integers(1, 5)), min_size=1, max_size=8))
@settings(max_examples=100, derandomize=True, deadline=None, database=None)
def test_any_history_gives_sound_changes(stretches):
    rows = [times for *times, length in stretches for _ in range(length)]
    runs = [
        Run([record(t, ranks=r) for r, t in enumerate(row, 1) if t is not None], name=f"{n:02}")
        for n, row in enumerate(rows)
    ]
    found = trend(runs)
    assert trend_document(found).headline.text
    for change in found.changes:
        assert "00" < change.earliest <= change.run <= change.latest
        assert 0 < change.ratio < np.inf
        assert change.ratio > 1 or not change.stands
