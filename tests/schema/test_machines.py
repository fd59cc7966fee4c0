"""Machine files."""

import pytest
from support.commands import saved
from support.simulations import PLAIN

from tidesort.library.errors import InputError
from tidesort.schema import machines
from tidesort.schema.machines import Machine, load_machine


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


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"slow_links": {"node": "nid007", "bandwidth": "1 MB/s"}}, "counted from 0"),
        ({"slow_links": [{"node": 1, "bandwidth": "1 MB/s"}] * 2}, "a node twice"),
        ({"slow_links": {"node": 1, "bandwidth": "900 GB/s"}}, "faster than bandwidth"),
        ({"groups": 4}, "groups: needs 'name: value' fields"),
        ({"cores": 0}, "m.yaml: cores: "),
    ],
)
def test_a_wrong_machine_file_names_its_cause(tmp_path, fields, message):
    with pytest.raises(InputError, match=message):
        load_machine(str(saved(tmp_path / "m.yaml", **PLAIN | fields)))
