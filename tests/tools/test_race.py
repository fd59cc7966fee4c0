"""The race's contestants run and are read right. No test judges a time."""

import pytest

from tidesort.library.errors import TidesortError
from tidesort.schema import host
from tools.race import orders
from tools.race.__main__ import main
from tools.race.entries import Entry, Result, add_printed, launch
from tools.race.targets import ratios


@pytest.mark.skipif(host.cores() < 2, reason="the race needs two cores")
@pytest.mark.parametrize(
    "entry",
    [
        Entry("floor", 999),
        Entry("callback", 999, 40, 16),
        Entry("python", 999, 40, 24),
        Entry("python", 999, 32, 32, keys="f8:binary"),
        Entry("python", 999, ranks=3, keys="one heavy halo"),
        Entry("python", 9999, ranks=1, keys="sampled outliers"),
        Entry("python", 9999, 128, levels=1, max_scratch=100),
        Entry("mpi", 999, ranks=3, levels=2),
    ],
)
def test_a_contestant_gives_one_time_for_each_warm_sort(entry):
    result = Result()
    launch(entry, result)
    assert len(result.seconds["total"]) == entry.repeats - 1


@pytest.mark.skipif(host.cores() < 2, reason="the race needs two cores")
def test_a_word_picks_rows(capsys):
    main(rounds=1, only=["shmem over"])
    printed = capsys.readouterr().out
    assert printed.count("shmem over mpi") == printed.count(" over ") == 1
    assert "Measured on " in printed
    with pytest.raises(TidesortError, match="no ratio has the word sideways"):
        main(only=["sideways"])


def test_every_work_of_the_orders_race_runs_and_is_verified():
    rows = [*orders.ORDERS, *orders.CATALOGUES]
    cells = orders.column(rows, ranks=2, items=50_000, rounds=1, cpu=False)
    assert [float(cell.split()[0].rstrip(",")) >= 0 for cell in cells] == [True] * len(rows)


def test_mpsorts_timers_are_summed_into_phases():
    result = Result()
    timers = "FirstSort: 4\nPmaxPmin: 1\nbisect0001: 0.5\nfindP: 0.25\nSecondSort: 2\n"
    add_printed(f"total 8\n{timers}total 9\n{timers}", result)
    assert result.seconds == {
        "total": [8, 9],
        "local_sort": [4, 4],
        "splitters": [1.75, 1.75],
        "finish": [2, 2],
    }


def test_only_the_ratios_to_mpsort_depend_on_the_vectors():
    for wide, narrow in zip(ratios(avx512=True), ratios(avx512=False), strict=True):
        if wide.top.who == "MP-sort" and wide.at_least and wide.top.item_bytes != 16:
            assert narrow.at_least == pytest.approx(wide.at_least * 2 / 3)
        else:
            assert narrow == wide
