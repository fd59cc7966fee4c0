"""Storing a run as reference data."""

import pytest
from support.records import record, write

from tidesort.library.errors import InputError
from tidesort.schema.results import read_records
from tools.data.__main__ import store


def test_only_verified_runs_are_stored_and_without_hosts(tmp_path):
    good = write(tmp_path / "good", [record(environment={"hosts": ["n1"], "cpu": "x"})])
    store(good, tmp_path / "kept", times=False)
    (stored,) = read_records(tmp_path / "kept")
    assert (stored.environment, stored.total_s, stored.first_s) == ({"cpu": "x"}, [], None)
    with pytest.raises(InputError):
        store(write(tmp_path / "bad", [record(status="wrong")]), tmp_path / "kept")
