"""`probe` and `calibrate`, on real ranks and under SimGrid."""

import pytest
from support.commands import run, saved, tidesort
from support.simulations import PLAIN, simgrid, simulate

from tidesort.model.predictions import predict
from tidesort.report.sections.network import probes
from tidesort.schema.catalogue import PROBES
from tidesort.schema.machines import load_machine
from tidesort.schema.results import read_records


def test_every_probe_checks_its_data_in_both_libraries(tmp_path):
    sweep = saved(
        tmp_path / "probes.yaml", probes=list(PROBES), backends="mpi, shmem", ranks=2, repeats=1
    )
    done = run(sweep, tmp_path / "right")
    assert done.returncode == 0, done.stderr
    records = read_records(tmp_path / "right")
    assert len(records) == 2 * len(PROBES.keys() - {"links"}) - 1  # A lone node has no links.
    assert all(record.kind == "probe" and record.samples for record in records)
    latency = next(r for r in records if (r.probe, r.backend) == ("latency", "mpi")).samples
    assert {sample.operation for sample in latency} == {"send", "put", "get"}
    assert {sample.buffer for sample in latency} == {"first", "reused"}
    assert (latency[0].bytes, latency[-1].bytes) == (8, 2**21)

    done = run(sweep, tmp_path / "corrupted", "--inject", "payload")
    assert done.returncode == 1
    assert {record.status for record in read_records(tmp_path / "corrupted")} == {"wrong"}
    assert "replay: tidesort probe " in done.stderr


def test_without_a_window_probes_measure_the_rest_and_name_the_fix(tmp_path, monkeypatch):
    # Open MPI is left with no one-sided component, as Debian's is across hosts.
    monkeypatch.setenv("OMPI_MCA_osc", "^sm,rdma,ucx,pt2pt")
    done = run(saved(tmp_path / "s.yaml", probes="all", ranks=2, repeats=1), tmp_path / "out")
    assert done.returncode == 0, done.stderr
    records = {record.probe: record for record in read_records(tmp_path / "out")}
    for name in ("atomics", "strided", "accumulate"):
        assert records[name].status == "skipped"
        assert "Set OMPI_MCA_osc=" in records[name].reason
    for name in ("latency", "bandwidth", "shift", "rate", "overlap", "alltoall"):
        measured = {sample.operation for sample in records[name].samples}
        assert measured == {"collective" if name == "alltoall" else "send"}
        assert "put, since MPI cannot make an RMA window" in records[name].note
    assert "left out get and put, since" in done.stderr
    assert "Set OMPI_MCA_osc=" in probes([records["shift"]]).blocks[0].text


@pytest.mark.long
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
        ("links", "links needs 2 nodes or more"),
        ("rate --backend paper", "mpi and shmem"),
        ("rate --inject swap", "only payload"),
    ],
)
def test_a_wrong_probe_call_names_its_cause(flags, message):
    done = tidesort("probe", *flags.split())
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@simgrid
@pytest.mark.long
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
