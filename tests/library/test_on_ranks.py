"""The binding on real ranks. Each launch runs whole modules of cases, since starting is slow."""

import re
import sys
from pathlib import Path

import pytest
from support.commands import mpirun

from tidesort.library.builds import build

HERE = Path(__file__).parent


@pytest.fixture(scope="module", autouse=True)
def built():
    build()


def launch(ranks, *arguments, **variables):
    return mpirun(ranks, sys.executable, *arguments, **variables)


def run_cases(ranks, *groups, **variables):
    done = launch(ranks, HERE / "ranks.py", *groups, **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    sources = "".join((HERE / f"{group}.py").read_text() for group in groups)
    assert re.findall(r"passed (\w+)", done.stdout) == re.findall(r"def (case_\w+)", sources)


@pytest.mark.parametrize(
    ("ranks", "groups"),
    [
        (1, "sorts forms orders tables groups matches"),
        (3, "forms faults casts verifying inputs tables selections"),
        (4, "sorts orders"),
        (3, "limits"),
        (12, "sparse groups matches"),
        pytest.param(1, "selections", marks=pytest.mark.long),
        pytest.param(12, "selections", marks=pytest.mark.long),
    ],
)
def test_cases(ranks, groups):
    run_cases(ranks, *groups.split())


@pytest.mark.parametrize(
    ("ranks", "sorts"), [(1, 10_000), pytest.param(2, 100_000, marks=pytest.mark.large)]
)
def test_many_sorts(ranks, sorts):
    run_cases(ranks, "endurance", SORTS=str(sorts))


def test_a_call_without_mpi_is_a_python_error():
    done = launch(1, HERE / "lifetime.py")
    assert (done.returncode, done.stdout) == (0, "refused before and after\n"), done.stderr


@pytest.mark.large
def test_a_message_past_two_gibibytes():
    run_cases(2, "huge")


@pytest.mark.parametrize(
    ("example", "ranks", "printed"),
    [
        ("sort", 2, "sorted and verified 200000 particles"),
        ("keys", 2, "the first name is HD"),
        ("halos", 4, r"verified a catalogue of \d+ halos from 200000 particles"),
        ("rebalance", 3, r"(round .* 1\.00 of the mean\n){5}"),
    ],
)
def test_an_example(example, ranks, printed):
    done = launch(ranks, HERE.parents[1] / "examples" / f"{example}.py")
    assert done.returncode == 0, done.stderr
    assert re.search(printed, done.stdout), done.stdout
