"""How often the verdicts are right. `make verdict-rates` draws many more sweeps."""

import numpy as np
import pytest
from support.synthetic import (
    change_found_rate,
    found_rate,
    history_statuses,
    judged_history,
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
    assert change_found_rate(40, seed=7, shared=shared) >= 0.95
    assert history_statuses(60, seed=8, shared=shared, strays=2)[0] >= 0.95


@pytest.mark.parametrize("nights", [12, 60])
@pytest.mark.parametrize("share", [0.05, 0.25, 0.4])
def test_two_modes_are_no_regression(share, nights):
    rng = np.random.default_rng(9)
    found = [
        judged_history(rng, [1] * nights, modes=share, points=8, launches=1) for _ in range(20)
    ]
    assert sum(status == 1 for *_, status in found) <= 1


@pytest.mark.parametrize("noise", [{}, {"modes": 0.25, "launches": 1}, {"lost": 0.2}])
def test_a_change_and_a_drift_are_found_in_any_noise(noise):
    assert change_found_rate(20, 10, 0.12, points=8, **noise) >= 0.85
    assert history_statuses(10, 11, drift=0.1, **noise)[1] >= 0.9
    assert history_statuses(20, 12, drift=0.02, points=8, **noise)[1] <= 0.05


def test_two_modes_are_no_regression_between_two_runs():
    assert unchanged_statuses(60, 13, launches=3, noise=0.01, strays=0.4, stray=1.3)[1] <= 0.02
