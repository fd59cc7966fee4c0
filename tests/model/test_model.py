"""The model against the published runs, the stored simulations, and the transports' counters."""

from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import saved, tidesort
from support.simulations import PLAIN, simgrid, simulate

from tidesort.analysis.published import blue_waters
from tidesort.library import resources
from tidesort.library.errors import InputError
from tidesort.model import validation
from tidesort.model.calibration import calibrate
from tidesort.model.predictions import GROWTH, SPREAD, predict
from tidesort.model.tuning import TUNING
from tidesort.report.plots.predicted import predicted
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.machines import load_machine
from tidesort.schema.records import Point, Record
from tidesort.schema.results import read_records
from tidesort.schema.runs import read_run

MACHINES = {name: load_machine(name) for name in ("bluewaters", "lumi", "gbbp")}
BLUE_WATERS = MACHINES["bluewaters"]
PUBLISHED = read_run(resources.DATA / "published/bluewaters-timings.csv").records


def stored(name):
    return read_records(resources.DATA / "reference" / name)


def test_each_published_run_follows_from_the_others():
    residuals = validation.left_out(PUBLISHED, BLUE_WATERS)
    assert len(residuals) == 21
    assert validation.median_error(residuals) <= 0.15
    widest = max(
        max(residual.modelled / residual.real, residual.real / residual.modelled)
        for residual in residuals
    )
    assert widest <= SPREAD < widest + 0.1


def test_the_intervals_grow_as_much_as_extrapolating_needed():
    needed = max(
        log(residual.real / residual.modelled / SPREAD)
        / log(residual.point.ranks / validation.FITTED_UP_TO)
        for residual in validation.extrapolated(PUBLISHED, BLUE_WATERS)
    )
    assert needed <= GROWTH < needed + 0.05


def test_simulated_runs_are_predicted_in_time_and_counts():
    records = stored("simulated")
    assert validation.median_error(validation.unfitted(records, BLUE_WATERS)) <= 0.25
    for record in records:
        counts = predict(BLUE_WATERS, record.point).counts
        for name in ("levels", "combined_levels"):
            assert counts[name] == record.counts[name]
        assert counts["messages"] == pytest.approx(record.counts["messages"], rel=0.2)
        assert counts["bytes_sent"] == pytest.approx(record.counts["bytes_sent"], rel=0.3)


@pytest.mark.parametrize("backend", BACKENDS)
def test_counts_agree_with_real_transports(backend):
    flags = ("--ranks", 8, "--items", "50K", "--item-bytes", 24, "--repeats", 1, "--json")
    real = Record.model_validate_json(tidesort("bench", "--backend", backend, *flags).stdout)
    counts = predict(BLUE_WATERS, real.point).counts
    assert counts["messages"] == pytest.approx(real.counts["messages"], rel=0.25)
    assert counts["bytes_sent"] == pytest.approx(real.counts["bytes_sent"], rel=0.1)


def test_waves_packing_and_full_forwarders_agree_with_the_simulation():
    records = stored("wire")
    assert max(record.nodes for record in records) >= 320
    for record in records:
        machine = load_machine(str(resources.DATA / f"reference/wire/{record.machine}.yaml"))
        modelled = predict(machine, record.point)
        assert modelled.first_s == pytest.approx(record.first_s, rel=0.1)
        assert modelled.phases_s["exchange"] == pytest.approx(record.phases_s["exchange"], rel=0.2)
        assert modelled.wire_s == record.wire_s
        for name, error in {"messages": 0.25, "bytes_between_nodes": 0.01}.items():
            assert modelled.counts[name] == pytest.approx(record.counts[name], rel=error)


def test_the_largest_point_crosses_the_network_once():
    point = Point(backend="mpi", ranks=160_000, items_per_rank=10**7)
    record = predict(MACHINES["lumi"], point)
    assert record.wire_s == pytest.approx(128 * 80e6 / 25e9)
    assert record.over_wire == pytest.approx(record.first_s / record.wire_s)
    assert record.over_wire <= 2.1
    assert record.counts["bytes_between_nodes"] == pytest.approx(160_000 * 80e6, rel=0.01)
    assert predict(MACHINES["lumi"], point.model_copy(update={"ranks": 128})).over_wire is None


def test_times_across_groups_agree_with_the_simulation():
    records = [record for record in stored("groups") if record.machine in ("das3", "gbbp")]
    assert len(records) == 8
    for record in records:
        modelled = predict(load_machine(record.machine), record.point)
        assert modelled.first_s == pytest.approx(record.first_s, rel=0.25)


@given(
    st.sampled_from(list(MACHINES)),
    st.sampled_from(list(BACKENDS)),
    st.integers(1, 2**31 - 1),
    st.integers(0, 10**10),
    st.sampled_from(["auto", 1, 2, 8]),
)
def test_any_point_has_phases_that_add_up_inside_its_interval(name, backend, ranks, items, levels):
    point = Point(backend=backend, ranks=ranks, items_per_rank=items, levels=levels)
    record = predict(MACHINES[name], point)
    low, high = record.interval_s["total"]
    assert low <= record.first_s <= high
    assert sum(seconds for (seconds,) in record.phases_s.values()) == pytest.approx(record.first_s)


def test_predictions_of_other_shapes_are_drawn_apart_and_none_twice():
    points = [
        Point(backend="mpi", ranks=ranks, items_per_rank=10**6, item_bytes=size)
        for size in (8, 8, 40)
        for ranks in (64, 128)
    ]
    bare, wide = predicted([predict(BLUE_WATERS, point) for point in points], blue_waters()).blocks
    assert bare.name != wide.name
    ours, published = bare.figure.axes[0].lines
    assert (list(ours.get_xdata()), len(published.get_xdata())) == ([64, 128], 7)
    assert len(wide.figure.axes[0].lines) == 1


@simgrid
@pytest.mark.parametrize("backend", ["mpi", "paper"])
def test_a_degraded_link_slows_the_jobs_that_reach_it(tmp_path, backend):
    file = saved(tmp_path / "m.yaml", **PLAIN, slow_links={"node": 5, "bandwidth": "5 MB/s"})
    degraded = load_machine(str(file))
    real = simulate(file, "--backend", backend, "--ranks", 32, "--items", "100K")
    assert predict(degraded, real.point).first_s == pytest.approx(real.first_s, rel=0.25)
    healthy = degraded.model_copy(update={"slow_links": ()})
    short = real.point.model_copy(update={"ranks": 20})
    assert predict(degraded, short).first_s == predict(healthy, short).first_s


def test_a_prediction_says_what_its_intervals_rest_on():
    point = Point(backend="mpi", ranks=1024, items_per_rank=10**6)
    one_node = calibrate(stored("network"), BLUE_WATERS, cores=128)
    assert (
        "inside one node" in predicted([predict(one_node, point)], blue_waters()).blocks[0].caption
    )
    assert "not fitted" in predict(MACHINES["lumi"], point).note
    assert predict(BLUE_WATERS, point).note is None


def test_calibration_says_which_values_it_fitted_and_refuses_a_mixture():
    machine = calibrate(PUBLISHED, load_machine("lumi"))
    assert machine.message_cost.source.startswith("Fitted to 21 points")
    assert machine.message_cost.value == pytest.approx(44e-6, rel=0.2)
    assert machine.vector_sort.source.startswith("Assumed")
    assert (machine.cores.value, machine.fitted_ranks.value) == (32, 160_000)
    with pytest.raises(InputError, match="several machines"):
        calibrate([*PUBLISHED, *stored("simulated")], BLUE_WATERS)
    with pytest.raises(InputError, match="nothing to fit"):
        calibrate([], BLUE_WATERS)


def test_the_model_reads_every_constant_of_the_sort():
    header = (resources.BACKENDS / "tuning.hpp").read_text()
    assert len(TUNING) == header.count("\nconstexpr ")
    assert TUNING["LongestMessage"] == 2**30
