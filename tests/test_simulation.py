"""Machine files, and the sort under a real SimGrid."""

from math import prod

import pytest
import yaml
from harness_runs import run, saved, tidesort
from hypothesis import given
from hypothesis import strategies as st
from simulations import PLAIN, simgrid, simulate

from tidesort import machines, resources
from tidesort.errors import InputError
from tidesort.machines import Machine, load_machine
from tidesort.results import read_records
from tidesort.simulation.platforms import torus_sides


@pytest.mark.parametrize("file", sorted(machines.BUILTIN.glob("*.yaml")), ids=lambda f: f.stem)
def test_every_shipped_value_has_a_source_and_survives_storing(file):
    machine = load_machine(file.stem)
    assert all(fact.source for name, fact in machine if isinstance(fact, machines.Fact))
    assert Machine.model_validate_json(machine.model_dump_json()) == machine


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        ("bandwidth", "200 Gbit/s", 25e9),
        ("bandwidth", "200Gb/s", 25e9),
        ("bandwidth", "1.5e3 MBps", 1.5e9),
        ("latency", "1.8\N{MICRO SIGN}s", 1.8e-6),
        ("latency", "900 ns", 9e-7),
    ],
)
def test_units_are_read_as_people_write_them(tmp_path, field, text, value):
    machine = load_machine(str(saved(tmp_path / "mine.yaml", **PLAIN | {field: text})))
    assert (machine.name, getattr(machine, field).value) == ("mine", pytest.approx(value))


@pytest.mark.parametrize(
    ("field", "text"),
    [("bandwidth", 6), ("bandwidth", "6 gb/s"), ("latency", "1,8 us"), ("topology", "ring")],
)
def test_an_unclear_value_is_refused_by_name(tmp_path, field, text):
    with pytest.raises(InputError, match=field):
        load_machine(str(saved(tmp_path / "mine.yaml", **PLAIN | {field: text})))


@given(st.integers(1, 30_000))
def test_a_torus_holds_its_nodes_with_under_one_layer_to_spare(nodes):
    x, y, z = torus_sides(nodes)
    assert nodes <= prod((x, y, z)) < nodes + x * y


@simgrid
def test_levels_on_a_thousand_ranks(tmp_path):
    sweep = saved(
        tmp_path / "levels.yaml",
        ranks=1009,
        groups=[
            {"levels": [1, 2, 3], "items": 40, "inputs": "few-keys", "shapes": "16/8"},
            {"levels": 3, "items": 10, "inputs": "ragged", "shapes": "40/16"},
            {"levels": [2, 3], "items": 2000},
        ],
    )
    out = tmp_path / "with space"
    done = run(sweep, out, "--site", "sim-bluewaters")
    assert done.returncode == 0, done.stderr
    assert "rank 0 ended exchange" in done.stderr
    records = read_records(out)
    assert len(records) == 6
    for record in records:
        assert (record.status, record.origin) == ("verified", "simulated")
        assert (record.machine, record.nodes) == ("bluewaters", 32)
        assert record.counts["levels"] == record.levels
        assert "fewer items" in record.note
        if record.input == "uniform":
            assert record.counts["data_messages"] <= 3 * record.levels * 1009 ** (1 / record.levels)
            assert record.counts["messages_received"] < 300


@simgrid
def test_a_nodes_messages_queue_at_its_card_for_every_backend(tmp_path):
    """Each of a node's 4 ranks sends to the 12 on other nodes, so a card serves 48 in turn."""
    dear = saved(tmp_path / "dear.yaml", **PLAIN | {"message_cost": "1 s"})
    for backend in ("paper", "mpi"):
        record = simulate(dear, "--backend", backend, "--ranks", 16, "--items", 1000, "--levels", 1)
        # `paper` first exchanges its counts, in 4 steps.
        assert 48 <= record.phases_s["exchange"][0] <= 48 + 16 + 1


@simgrid
def test_local_work_takes_simulated_time_and_runs_repeat(tmp_path):
    machine = saved(tmp_path / "plain.yaml", **PLAIN)
    flags = ("--backend", "merge", "--ranks", 6, "--items", 4095)
    first, again = simulate(machine, *flags), simulate(machine, *flags)
    assert first.total_s == again.total_s
    slowed = simulate(machine, *flags, "--inject", "slow:3:3")
    added = slowed.phases_s["local_sort"][0] - first.phases_s["local_sort"][0]
    assert added == pytest.approx(2 * 4095 * 12 * 10e-9, rel=0.1)


@simgrid
@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--ranks 160000 --items 10M", 2, "of this computer's memory"),
        ("--ranks 160000 --items 1 --backend paper", 2, "of this computer's memory"),
        ("--backend shmem", 2, "no OpenSHMEM"),
        ("--ranks 1M --items 1", 2, "the site allows 22,500"),
        ("--ranks 40 --items 100 --inject swap", 1, "out of order"),
        ("--ranks 40 --items 100 --inject crash", 1, "exited with status"),
        ("--ranks 40 --items 100 --inject hang", 1, "time-out"),
    ],
)
def test_what_cannot_be_simulated_or_goes_wrong_says_so(flags, status, message):
    done = tidesort("bench", "--simulate", "bluewaters", *flags.split())
    assert done.returncode == status
    assert message in done.stderr


def test_the_stored_simulations_are_those_of_their_sweep():
    sweep = yaml.safe_load((resources.CHECKS / "sweeps/levels.yaml").read_text())
    stored = read_records(resources.DATA / "reference/simulated")
    assert {record.ranks for record in stored} == {p for g in sweep["groups"] for p in g["ranks"]}
    assert {(record.status, record.origin) for record in stored} == {("verified", "simulated")}


@simgrid
def test_the_code_still_gives_a_stored_simulation():
    """When this fails, the algorithm or the machine has changed: run `make simulated`."""
    stored = read_records(resources.DATA / "reference/simulated")
    old = next(record for record in stored if (record.backend, record.ranks) == ("mpi", 64))
    new = simulate("bluewaters", "--ranks", 64, "--items", old.items_per_rank)
    assert new.counts["messages"] == old.counts["messages"]
    assert new.total_s == pytest.approx(old.total_s, rel=0.02)
