"""Checked sorts, flips and soaks, in the driver itself. One launch runs many points."""

from itertools import product

import pytest
from support.commands import saved, tidesort
from support.driver import RANKS, launch, printed
from support.simulations import PLAIN, simgrid

from tidesort.schema.records import INPUTS, Record

WAYS = [{"levels": 1, "combine": "off"}, {"levels": 2}, {"levels": 1, "combine": "on"}]
PLACES = ["memory", "send", "receive"]
both_backends = pytest.mark.parametrize("backend", ["mpi", "shmem"])


def places(record):
    assert record.status == "wrong", record
    return {(event.rank, event.to_rank) for event in record.corruption.events}


def assert_traced(record):
    """Its one event is the planted flip."""
    ((rank, to_rank),) = places(record)
    fault = record.inject
    assert (to_rank is None) == (fault.where == "memory"), record
    assert (to_rank if fault.where == "receive" else rank) == fault.rank, record


@both_backends
def test_healthy_sorts_have_no_event_and_each_flip_is_traced(tmp_path, backend):
    shapes = [{"item_bytes": 8}, {"item_bytes": 21}, {"items_per_rank": 40_000, "threads": 2}]
    healthy = [way | {"input": name} for way, name in product(WAYS, INPUTS)]
    healthy += [way | shape for way, shape in product(WAYS, [*shapes, {"items_per_rank": 0}])]
    flips = [
        way | shapes[seed % 3] | {"inject": f"flip:{seed % RANKS}:{where}:1", "seed": seed}
        for way, where, seed in product(WAYS, PLACES, range(6))
    ]
    plain = [flip | {"checked": False} for flip in flips[::2]]
    records = printed(launch(tmp_path, healthy + flips + plain, backend, "--threaded"))

    sound = records[: len(healthy)]
    assert {(record.status, record.corruption) for record in sound} == {("verified", None)}
    assert {record.counts["combined_levels"] for record in sound} == {0, 1}
    assert {record.counts["levels"] for record in sound} == {1, 2}
    for record in records[len(healthy) : -len(plain)]:
        assert_traced(record)
    assert {(r.status, r.checked, r.corruption) for r in records[-len(plain) :]} == {
        ("wrong", None, None)
    }


def test_a_spoiled_output_is_its_rank_s_memory_and_a_flip_needs_a_transfer(tmp_path):
    faults = ["swap", "drop", "duplicate", "payload", "unstable"]
    points = [{"inject": fault, "input": "few-keys", "item_bytes": 24} for fault in faults]
    points.append({"inject": "flip:1:send:1", "input": "sorted", "levels": 1})
    *spoiled, harmless = printed(launch(tmp_path, points))
    assert [places(record) for record in spoiled] == [{(RANKS - 1, None)}] * len(faults)
    assert harmless.status == "skipped"
    assert "sends no items" in harmless.reason


@pytest.mark.parametrize("what", ["payloads", "trees"])
def test_a_corrupting_mpi_is_traced_to_its_sender_alone(tmp_path, faulty_mpi, what):
    points = [way | {"items_per_rank": 100_000} for way in WAYS]
    if what == "payloads":
        points.append({"probe": "shift"})
    records = printed(launch(tmp_path, points, RANKS_PER_HOST="2", **faulty_mpi(what, 2)))
    assert len(records) == len(points)
    for record in records:
        assert {rank for rank, _ in places(record)} == {2}
        assert "a transfer from rank 2 on n1 to rank " in record.reason


@both_backends
def test_a_soak_goes_on_after_wrong_sorts_and_keeps_its_time(tmp_path, backend):
    # So little heap that a sort which is stopped must give its scratch back.
    heap = {"SHMEM_SYMMETRIC_HEAP_SIZE": "16M"}
    points = [{"soak_s": 0.3, "interval": index} for index in range(2)]
    stopped = {"soak_s": 1e-9, "items_per_rank": 150_000, "inject": "flip:1:send:1"}
    points += [stopped | {"interval": index} for index in range(10)]
    points.append({"soak_s": 1e-9, "seed": 7})
    done = launch(tmp_path, points, backend, **heap)
    first, second, *wrong, last = records = printed(done)

    assert {(record.kind, record.checked, record.soak) for record in records} == {
        ("soak", True, True)
    }
    assert (first.status, second.status, last.status) == ("verified",) * 3
    assert first.soaked.seconds + second.soaked.seconds >= 0.6
    assert first.soaked.bytes_verified == first.soaked.sorts * RANKS * 2000 * 8
    assert first.hosts == second.hosts == tuple(first.environment["hosts"])
    assert len(second.line()) < 700
    for record in wrong:
        assert_traced(record)
    assert len({record.corruption.events[0].seed for record in wrong}) == len(wrong)
    assert [record.soaked.index for record in printed(done, "partial")] == list(range(10))


def test_a_soak_counts_every_event_and_a_sort_s_seed_replays_it(tmp_path):
    flip = {"inject": "flip:1:receive:0.5", "items_per_rank": 100}
    (record,) = printed(launch(tmp_path, [flip | {"soak_s": 1}]))
    (count,) = record.corruption.counts
    assert count.events == record.soaked.wrong_sorts > 0
    assert len(record.corruption.events) == min(4, count.events)
    first = record.corruption.events[0]
    (again,) = printed(launch(tmp_path, [flip | {"seed": first.seed}]))
    assert places(again) == {(first.rank, 1)}


@pytest.mark.parametrize(
    ("flags", "fix"),
    [
        (["--inject", "flip:0:disk:1"], "memory, send or receive"),
        (["--inject", "flip:2:send:1"], "no rank 2"),
        (["--inject", "flip:0:send:1", "--backend", "merge"], "mpi and shmem"),
        (["--checked", "--backend", "paper"], "mpi and shmem"),
    ],
)
def test_a_wrong_call_is_refused_with_the_fix(flags, fix):
    done = tidesort("bench", *flags)
    assert (done.returncode, fix in done.stderr) == (2, True), done.stderr


def test_bench_prints_the_events():
    done = tidesort("bench", "--checked", "--items", "1K", "--inject", "flip:1:send:1")
    assert done.returncode == 1
    assert done.stdout.splitlines()[-1].split()[:3] == ["transfer", "rank", "1"]


@simgrid
@pytest.mark.long
@pytest.mark.parametrize(("where", "levels"), [*((where, 2) for where in PLACES), ("receive", 1)])
def test_one_bit_among_1024_simulated_ranks_is_traced(tmp_path, where, levels):
    """One level gives a rank so many tiny pieces that they come in waves."""
    machine = saved(tmp_path / "m.yaml", **PLAIN | {"nodes": 256})
    flags = ["--ranks", 1024, "--items", 400, "--levels", levels, "--checked", "--json"]
    done = tidesort("bench", "--simulate", machine, *flags, "--inject", f"flip:700:{where}:1")
    record = Record.model_validate_json(done.stdout)
    assert_traced(record)
    assert "node175" in record.corruption.events[0].hosts
