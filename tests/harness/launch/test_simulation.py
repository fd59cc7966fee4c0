"""The sort under a real SimGrid."""

from math import inf

import pytest
import yaml
from support.commands import run, saved, tidesort
from support.simulations import PLAIN, simgrid, simulate

from tidesort.harness.launch.smpi import simulated_site
from tidesort.harness.plan.planner import Planner
from tidesort.library import resources
from tidesort.schema.machines import load_machine
from tidesort.schema.results import read_records
from tidesort.schema.sweeps import Sweep


@simgrid
@pytest.mark.long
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
def test_a_nodes_messages_queue_at_its_nic_for_every_backend(tmp_path):
    """Each of a node's 4 ranks sends to the 12 on other nodes, so a NIC serves 48 in turn."""
    expensive = saved(tmp_path / "expensive.yaml", **PLAIN | {"message_cost": "1 s"})
    flags = ("--ranks", 16, "--items", 1000, "--levels", 1, "--combine", "off")
    for backend in ("paper", "mpi"):
        record = simulate(expensive, "--backend", backend, *flags)
        # Some also wait at a receiver's NIC, and `paper` first exchanges its counts.
        assert 48 <= record.phases_s["exchange"][0] <= 48 * 1.5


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


@simgrid
def test_only_the_user_gives_a_simulation_a_time_limit_that_it_could_reach(tmp_path):
    slow = PLAIN | {"nodes": 160, "cores": 8, "bandwidth": "0.25 GB/s"}
    site = simulated_site(load_machine(str(saved(tmp_path / "slow.yaml", **slow))))
    for timeout, least, most in ((None, 7 * 24 * 3600, inf), ("90s", 90, 90)):
        planner = Planner(Sweep(ranks=1280, items="100K", backends="mpi", timeout=timeout), site)
        (job,) = planner.plan(planner.backlog(planner.points()).pending()).jobs
        assert least <= job.trials[0].timeout_s <= min(most, job.time_limit_s)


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


@simgrid
@pytest.mark.parametrize("levels", ["auto", 3])
def test_an_item_crosses_between_groups_at_most_once(tmp_path, levels):
    groups = {"nodes": 3, "bandwidth": "50 MB/s", "latency": "1 ms"}
    machine = saved(tmp_path / "sites.yaml", **PLAIN, groups=groups)
    record = simulate(machine, "--ranks", 60, "--items", "50K", "--levels", levels)
    must_cross = 60 * 50_000 * 8 * 4 / 5
    assert record.counts["bytes_between_groups"] == pytest.approx(must_cross, rel=0.03)
    assert record.counts["bytes_between_nodes"] > must_cross
    assert record.over_wire == pytest.approx(record.total_s[0] / (4 * 50_000 * 8 / 1e9))


@simgrid
def test_shares_by_speed_hide_a_slow_rank(tmp_path):
    flags = ("--ranks", 4, "--items", "200K", "--inject", "slow:1:2", "--repeats", 2)
    machine = saved(tmp_path / "plain.yaml", **PLAIN)
    even, balanced = simulate(machine, *flags), simulate(machine, *flags, "--balance")
    # Three and a half ranks' worth of speed, against four that wait for the slowest.
    assert even.total_s[0] / balanced.total_s[0] == pytest.approx(2 * 3.5 / 4, rel=0.1)


@simgrid
def test_auto_combines_messages_only_where_they_are_expensive(tmp_path):
    flags = ("--ranks", 16, "--items", 1000, "--levels", 1)
    expensive = simulate(saved(tmp_path / "a.yaml", **PLAIN | {"message_cost": "1 s"}), *flags)
    cheap = simulate(saved(tmp_path / "b.yaml", **PLAIN | {"message_cost": "1 ns"}), *flags)
    assert [record.counts["combined_levels"] for record in (expensive, cheap)] == [1, 0]
    # A node sends one bundle to each of the 12 ranks on other nodes, in place of 48 pieces.
    assert 12 <= expensive.phases_s["exchange"][0] <= 12 * 1.5
    assert (expensive.algorithm, expensive.combine) == (2, None)
