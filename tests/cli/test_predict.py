"""`predict`, and the model behind `plan`."""

import json

from support.commands import tidesort
from support.records import record

from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.results import read_records


def test_predict_prints_records_and_draws_table_1(tmp_path):
    one = tidesort("predict", "--machine", "das3", "--ranks", 32, "--items", "1M", "--json")
    printed = json.loads(one.stdout)
    assert (printed["origin"], printed["status"], printed["groups"]) == ("modelled", "unchecked", 4)
    assert 0 < printed["efficiency"] < 1
    done = tidesort("predict", "--machine", "bluewaters", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert len(read_records(tmp_path)) == 21 * len(BACKENDS)
    assert (tmp_path / "figures/predicted-modelled-bluewaters.png").is_file()
    assert "over wire" in done.stdout
    assert "over_wire" in (tmp_path / "timings.csv").read_text()


def test_predict_refuses_threads_for_a_baseline():
    done = tidesort("predict", "--machine", "lumi", "--backend", "paper", "--threads", 4)
    assert (done.returncode, "one thread" in done.stderr) == (2, True)


def test_predict_says_when_the_machine_is_too_small():
    done = tidesort("predict", "--machine", "das3", "--ranks", 100, "--items", "1M")
    assert "100 nodes, and das3 has 64" in done.stderr


def test_predict_never_writes_over_real_runs(tmp_path):
    measured = record()
    (tmp_path / "records.jsonl").write_text(measured.line() + "\n")
    assert tidesort("predict", "--machine", "lumi", "--out", tmp_path).returncode == 2
    assert read_records(tmp_path) == [measured]


def test_plan_estimates_on_the_machine_that_it_is_given():
    def node_hours(*flags):
        done = tidesort(
            "plan", "paper", "--site", "bluewaters", "--backend", "paper", "--json", *flags
        )
        return json.loads(done.stdout)["node_hours"]

    assert node_hours("--machine", "lumi") < node_hours()
