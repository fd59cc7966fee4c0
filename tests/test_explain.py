"""Probes, traces, groups of nodes and shares by speed, on real ranks and under SimGrid."""

import json

import pytest
from harness_runs import run, saved, tidesort
from simulations import PLAIN, simgrid, simulate

from tidesort import resources
from tidesort.analysis.runs import read_run
from tidesort.errors import InputError
from tidesort.machines import load_machine
from tidesort.model.predictions import predict
from tidesort.records import PROBES
from tidesort.results import read_records
from tidesort.sections.traces import traced, traces
from tidesort.traces.files import Link, Timeline, read_trace
from tidesort.traces.perfetto import events
from tidesort.traces.suspects import suspects


def test_every_probe_checks_its_data_in_both_libraries(tmp_path):
    sweep = saved(
        tmp_path / "probes.yaml", probes=list(PROBES), backends="mpi, shmem", ranks=2, repeats=1
    )
    done = run(sweep, tmp_path / "right")
    assert done.returncode == 0, done.stderr
    records = read_records(tmp_path / "right")
    assert len(records) == 2 * len(PROBES) - 1
    assert all(record.kind == "probe" and record.samples for record in records)
    latency = next(r for r in records if (r.probe, r.backend) == ("latency", "mpi")).samples
    assert {sample.operation for sample in latency} == {"send", "put", "get"}
    assert {sample.buffer for sample in latency} == {"first", "reused"}
    assert (latency[0].bytes, latency[-1].bytes) == (8, 2**21)

    done = run(sweep, tmp_path / "spoilt", "--inject", "payload")
    assert done.returncode == 1
    assert {record.status for record in read_records(tmp_path / "spoilt")} == {"wrong"}
    assert "replay: tidesort probe " in done.stderr


def test_probes_add_up_in_a_folder_that_calibrates(tmp_path):
    for name in ("rate", "latency"):
        done = tidesort("probe", name, "--backend", "mpi", "--repeats", 1, "--out", tmp_path)
        assert done.returncode == 0, done.stderr
    assert [record.probe for record in read_records(tmp_path)] == ["rate", "latency"]
    assert "Probed inside a node" in tidesort("calibrate", tmp_path).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("speed", "'latency', 'bandwidth'"),
        ("rate --ranks 1", "2 ranks or more"),
        ("rate --backend paper", "mpi and shmem"),
        ("rate --inject swap", "only payload"),
    ],
)
def test_a_wrong_probe_call_names_its_cause(flags, message):
    done = tidesort("probe", *flags.split())
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@simgrid
def test_calibration_finds_a_simulated_machine_again(tmp_path):
    machine = saved(tmp_path / "plain.yaml", **PLAIN)
    groups = [
        {"probes": ["latency", "bandwidth", "rate"], "ranks": "auto"},
        {"backends": ["paper", "mpi"], "ranks": [2, 16], "items": [1000, 100_000]},
    ]
    out = tmp_path / "out"
    done = tidesort(
        "run", saved(tmp_path / "s.yaml", groups=groups), "--simulate", machine, "--out", out
    )
    assert done.returncode == 0, done.stderr
    page = (out / "report.html").read_text()
    assert "The latency probe (simulated, plain)" in page
    assert "DMAPP" in page
    latency = next(record for record in read_records(out) if record.probe == "latency")
    settings = {(sample.where, sample.senders) for sample in latency.samples}
    assert settings == {(at, n) for at in ("inside a node", "across nodes") for n in (1, 4)}

    assert tidesort("calibrate", out, "--out", tmp_path / "found.yaml").returncode == 0
    found, real = load_machine(str(tmp_path / "found.yaml")), load_machine(str(machine))
    for name in ("message_cost", "bandwidth", "comparison", "vector_sort"):
        assert getattr(found, name).value == pytest.approx(getattr(real, name).value, rel=0.25)
    larger = simulate(machine, "--ranks", 256, "--items", 5000)
    assert predict(found, larger.point).first_s == pytest.approx(larger.first_s, rel=0.25)


def test_a_trace_of_real_ranks_tells_waiting_from_working(tmp_path):
    flags = ("--items", "200K", "--trace", "--out", tmp_path)
    done = tidesort("bench", "--backend", "shmem", *flags)
    assert done.returncode == 0, done.stderr
    first, second = read_trace(tmp_path / "trace.jsonl")
    assert (first.rank, second.rank) == (0, 1)
    assert {working for _, working, *_ in first.spans()} == {True, False}
    assert sum(end - start for *_, start, end in first.spans()) == pytest.approx(
        first.phases[-1][1]
    )
    written = json.loads((tmp_path / "perfetto.json").read_text())["traceEvents"]
    assert {"working", "waiting", "exchange"} <= {event["name"] for event in written}
    assert (tmp_path / "timeline.png").stat().st_size > 0
    (kept,) = traced([read_run(tmp_path)])
    assert kept.trace == [first, second]
    assert "already holds" in tidesort("bench", *flags).stderr


@simgrid
def test_the_report_names_a_slow_rank_and_a_degraded_link(tmp_path):
    links = [{"node": 5, "bandwidth": "0.1 GB/s"}]
    machine = saved(tmp_path / "bad.yaml", **PLAIN, slow_links=links)
    sweep = saved(tmp_path / "sweep.yaml", ranks=44, items="20K")
    flags = ("--simulate", machine, "--trace", "--inject", "slow:9:2", "--out", tmp_path / "out")
    done = tidesort("run", sweep, *flags)
    assert done.returncode == 0, done.stderr
    (each,) = traced([read_run(tmp_path / "out")])
    assert [found.name for found in each.found] == ["the link of node5", "rank 9 on node2"]
    assert "rank 9 on node2 (2.0x)" in (tmp_path / "out/report.html").read_text()
    assert len(list(tmp_path.glob("out/traces/*.json"))) == 1


def test_the_stored_traces_name_the_planted_faults_and_no_other():
    healthy, faulty = traced([read_run(resources.DATA / "reference/traces")])
    assert (healthy.record.ranks, healthy.found) == (1024, [])
    assert {found.name for found in faulty.found} == {"rank 700 on node21", "the link of node7"}


@pytest.mark.parametrize("oversubscribed", [False, True])
def test_the_report_names_a_trace_that_is_gone(tmp_path, oversubscribed):
    record = read_records(resources.DATA / "reference/traces")[0]
    record = record.model_copy(update={"oversubscribed": oversubscribed})
    (tmp_path / "records.jsonl").write_text(record.line() + "\n")
    (finding,) = traces([read_run(tmp_path)]).blocks
    assert "cannot read the trace" in finding.text


def timeline(rank, pace=1.0, link=None):
    phases = [("local_sort", 2.0), ("layout", 2.0), ("exchange", 5.0)]
    work = [(0.5, 2.0), (3.0, 4.0)]
    return Timeline(rank=rank, host=f"h{rank}", pace=pace, phases=phases, work=work, link=link)


def test_a_wide_spread_names_nobody_and_one_slow_pair_is_named_as_a_pair():
    assert suspects([timeline(rank, 1 + rank / 8) for rank in range(20)]) == []
    seconds = [1, 1, 3, 1, 1]
    ring = [timeline(r, 1, Link(to=(r + 1) % 5, bytes=1, seconds=s)) for r, s in enumerate(seconds)]
    assert [each.name for each in suspects(ring)] == ["the link between h2 and h3"]


def test_perfetto_slices_fill_their_phases():
    slices = [
        (e["name"], e["ts"] / 1e6, e["dur"] / 1e6) for e in events([timeline(0)]) if "ts" in e
    ]
    assert slices == [
        *[("local_sort", 0, 2), ("exchange", 2, 3)],
        *[("waiting", 0, 0.5), ("working", 0.5, 1.5)],
        *[("waiting", 2, 1), ("working", 3, 1), ("waiting", 4, 1)],
    ]


@pytest.mark.parametrize("text", ["", "{", timeline(1).model_dump_json()])
def test_a_damaged_trace_is_named(tmp_path, text):
    (tmp_path / "trace.jsonl").write_text(text)
    with pytest.raises(InputError, match="--trace again"):
        read_trace(tmp_path / "trace.jsonl")


@simgrid
@pytest.mark.parametrize("levels", ["auto", 3])
def test_an_item_crosses_between_groups_at_most_once(tmp_path, levels):
    groups = {"nodes": 3, "bandwidth": "50 MB/s", "latency": "1 ms"}
    machine = saved(tmp_path / "sites.yaml", **PLAIN, groups=groups)
    record = simulate(machine, "--ranks", 60, "--items", "50K", "--levels", levels)
    must_cross = 60 * 50_000 * 8 * 4 / 5
    assert record.counts["bytes_between_groups"] == pytest.approx(must_cross, rel=0.03)


@simgrid
def test_shares_by_speed_hide_a_slow_rank(tmp_path):
    flags = ("--ranks", 4, "--items", "200K", "--inject", "slow:1:2", "--repeats", 2)
    machine = saved(tmp_path / "plain.yaml", **PLAIN)
    even, balanced = simulate(machine, *flags), simulate(machine, *flags, "--balance")
    # Three and a half ranks' worth of speed, against four that wait for the slowest.
    assert even.total_s[0] / balanced.total_s[0] == pytest.approx(2 * 3.5 / 4, rel=0.1)
