import numpy as np
import pytest
from reframe.core.exceptions import SanityError
from reframe.utility.sanity import assert_reference, evaluate
from support.synthetic import launches, record, sweep

from tidesort.analysis.verdicts.references import references
from tidesort.schema.records import PHASES
from tidesort.schema.runs import Run


def missed(table, record):
    """The variables that ReFrame fails for this record."""
    names = []
    for name, (value,) in {"total": record.total_s, **record.phases_s}.items():
        try:
            evaluate(assert_reference(value, *table[record.point][name][:3]))
        except SanityError:
            names.append(name)
    return names


@pytest.mark.parametrize("count", [3, 8])
def test_unchanged_launches_meet_their_references(count):
    rng = np.random.default_rng(1)
    alarms = 0
    for _ in range(100):
        table = references(sweep(rng, launches=count))
        alarms += any(missed(table, each) for each in sweep(rng, launches=1).records)
    assert alarms <= 1


def test_a_slow_phase_misses_its_reference_and_a_fast_one_does_not():
    table = references(sweep(np.random.default_rng(2)))
    assert list(table[record().point]) == ["total", *PHASES]
    assert missed(table, record(0.01, [0.5, 0.02, 0.001, 0.6, 0.2], total_s=[0.0132])) == [
        "total",
        "exchange",
    ]
    assert missed(table, record(0.001)) == []


def test_a_phase_that_took_no_time_may_take_a_little():
    table = references(Run(launches(1, 1, 1, shares=[0.5, 0, 0, 0.3, 0.2])))
    assert missed(table, record(1, [0.5, 0.01, 0.1, 0.3, 0.2])) == ["layout"]


def test_unknown_noise_gives_no_threshold_but_a_simulation_has_none():
    run = Run([*launches(2, 2), record(4, origin="simulated")])
    point = record().point
    assert references(run)[point]["total"] == (pytest.approx(2), None, None, "s")
    assert references(run, "simulated")[point]["total"] == (4, None, 0.05, "s")


def test_another_version_of_the_sort_is_held_to_the_total_alone():
    old, point = launches(1, 1, 1), record().point
    assert list(references(Run(old), algorithm=1)[point]) == ["total", *PHASES]
    assert list(references(Run(old), algorithm=2)[point]) == ["total"]
    assert list(references(Run([*old, record(algorithm=2)]))[point]) == ["total"]
