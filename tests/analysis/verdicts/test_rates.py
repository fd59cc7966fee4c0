"""How often the verdicts are right. `make verdict-rates` draws many more sweeps."""

import pytest
from support.synthetic import (
    change_found_rate,
    false_change_rate,
    found_rate,
    screened_rate,
    unchanged_statuses,
)


def test_unchanged_sweeps_pass():
    statuses = unchanged_statuses(200, seed=1)
    assert statuses[1] <= 0.01
    assert statuses[0] >= 0.95


def test_stray_launches_are_no_regression():
    assert unchanged_statuses(200, seed=2, strays=0.05)[1] <= 0.01


def test_one_slow_point_is_found_with_its_phase():
    assert found_rate(200, seed=3) >= 0.95


def test_five_slow_nodes_among_2000_are_named_and_no_other():
    assert screened_rate(10, seed=4) == 1


@pytest.mark.parametrize("launches", [1, 2])
def test_too_few_launches_never_make_a_regression(launches):
    statuses = unchanged_statuses(100, seed=5, launches=launches, strays=0.2)
    assert statuses == {0: 0, 1: 0, 3: 1}


def test_a_very_noisy_machine_is_called_noisy():
    statuses = unchanged_statuses(100, seed=6, launches=4, noise=0.3)
    assert statuses[3] >= 0.97


@pytest.mark.parametrize("shared", [False, True])
def test_a_change_is_found_on_its_night_and_strays_are_no_change(shared):
    assert change_found_rate(100, seed=7, shared=shared) >= 0.95
    assert false_change_rate(100, seed=8, shared=shared, strays=2) <= 0.02
