"""`bench`, `gate` and `doctor`, on real ranks."""

import json
import shlex

import numpy as np
import pytest
from support.commands import saved, script, tidesort

from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.records import PHASES, Record


def bench(*flags):
    return tidesort("bench", "--ranks", 2, "--items", "1k", "--repeats", 1, *flags)


def test_saved_output_is_the_stable_sort_of_the_saved_input(tmp_path):
    data = tmp_path / "raw data"
    flags = ["--input", "few-keys", "--item-bytes", 16, "--repeats", 3, "--save-data", data]
    done = bench("--backend", "shmem", "--json", *flags)
    assert done.returncode == 0, done.stderr
    record = Record.model_validate_json(done.stdout)
    assert (record.status, record.origin, record.items_per_rank) == ("verified", "measured", 1000)
    assert [len(record.phases_s[phase]) for phase in PHASES] == [2] * 5
    before, after = (
        np.concatenate([np.fromfile(data / f"{side}-{rank}.bin", "<u8") for rank in (0, 1)])
        for side in ("input", "output")
    )
    items = before.reshape(2000, 2)
    assert np.array_equal(items[np.argsort(items[:, 0], kind="stable")].ravel(), after)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_table_has_a_row_for_each_phase_of_the_backend(backend):
    done = bench("--backend", backend)
    assert done.returncode == 0, done.stderr
    rows = [line.split()[0] for line in done.stdout.splitlines() if line.startswith(PHASES)]
    assert rows == (["local_sort", "exchange"] if backend == "merge" else list(PHASES))


@pytest.mark.parametrize(
    "fault", ["swap", "drop", "duplicate", "payload", "unstable", "crash", "hang"]
)
def test_each_fault_fails_and_names_the_point(fault):
    done = bench("--inject", fault, "--input", "few-keys", "--item-bytes", 24)
    assert done.returncode == 1
    assert "mpi ranks=2 items=1000 bytes=24/8 input=few-keys" in done.stderr
    assert ("time-out" in done.stderr) == (fault == "hang")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--backend quick", "'paper', 'mpi', 'shmem' or 'merge'"),
        ("--items 1,000", "--items: '1,000' is not a count"),
        ("--ranks 0", "--ranks"),
        ("--ranks 5000", "needs 5,000 cores"),
        ("--key-bytes 12", "multiple of 8"),
        ("--backend merge --levels 2", "Leave out --levels"),
        ("--inject payload", "bare keys have no payload"),
        ("--inject slow:2:3", "no rank 2"),
        ("--inject unstable --item-bytes 24", "cannot inject"),
        ("--items 1e12", "needs 29.1 TiB of memory"),
    ],
)
def test_a_wrong_call_names_its_cause(flags, message):
    done = bench(*flags.split())
    assert done.returncode == 2
    assert message in done.stderr


def bench_through(tmp_path, launcher, *flags):
    program = script(tmp_path / "launcher", launcher)
    site = saved(tmp_path / "site.yaml", launcher="openmpi", launcher_program=program)
    done = bench("--site", site, "--json", *flags)
    assert done.returncode == 1
    record = json.loads(done.stdout)
    assert record["status"] == "failed"
    return record["reason"]


def test_a_result_followed_by_a_nonzero_exit_fails(tmp_path):
    assert "status 3 after it printed a result" in bench_through(tmp_path, 'mpirun "$@"; exit 3')


def test_one_rank_worlds_fail_with_the_likely_cause(tmp_path):
    apart = 'for rank in 0 1; do mpirun -n 1 "${@: -2}"; done; exit 0'
    assert "another MPI" in bench_through(tmp_path, apart)


def test_threads_need_the_drivers_flag(tmp_path):
    threaded = ["--ranks", 1, "--threads", 2, "--items", "300K", "--item-bytes", 24]
    assert bench(*threaded).returncode == 0
    without = 'mpirun "${@:1:$#-2}" "${@: -1}"'
    assert "start the driver with --threaded" in bench_through(tmp_path, without, *threaded)


def test_a_launcher_that_starts_nothing_fails(tmp_path):
    assert "before the first point" in bench_through(tmp_path, "exit 0")


@pytest.mark.large
def test_the_heap_grows_past_its_default():
    done = bench("--backend", "shmem", "--items", "60M")
    assert done.returncode == 0, done.stderr


def test_the_gate_prints_a_command_that_replays_its_failure(tmp_path):
    done = tidesort("gate", "13/8", "--inject", "payload", "--seed", 7, cwd=tmp_path)
    assert done.returncode == 1
    replay = next(line for line in done.stderr.splitlines() if "replay: " in line)
    again = tidesort(*shlex.split(replay)[2:])
    assert again.returncode == 1
    assert again.stderr.removeprefix("tidesort: wrong ") in done.stderr


def test_doctor_finds_tcp_and_unbound_ranks(tmp_path):
    healthy = tidesort("doctor", cwd=tmp_path)
    assert healthy.returncode == 0, healthy.stderr
    assert "fell back to TCP" not in healthy.stdout
    tcp = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    site = saved(tmp_path / "slow.yaml", environment=tcp, binding="none")
    slow = tidesort("doctor", "--site", site, cwd=tmp_path)
    assert "fell back to TCP" in slow.stdout
    assert "shared with other ranks" in slow.stdout
