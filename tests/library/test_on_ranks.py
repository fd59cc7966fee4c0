"""The binding on real ranks. Each launch runs whole modules of cases, since starting is slow."""

import re
import subprocess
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
    [(1, "sorts forms orders"), (3, "forms faults casts"), (4, "sorts orders"), (12, "sparse")],
)
def test_cases(ranks, groups):
    run_cases(ranks, *groups.split())


@pytest.mark.parametrize(
    ("ranks", "sorts"), [(1, 10_000), pytest.param(2, 100_000, marks=pytest.mark.large)]
)
def test_many_sorts(ranks, sorts):
    run_cases(ranks, "endurance", SORTS=str(sorts))


@pytest.mark.large
def test_a_message_past_two_gibibytes():
    run_cases(2, "huge")


@pytest.mark.parametrize(
    ("example", "ranks", "printed"),
    [
        ("sort", 2, "sorted and verified 200000 particles"),
        ("keys", 2, "the first name is HD"),
        ("halos", 4, r"rank 3 holds \d+ particles, in the halos \[5, 6]"),
        ("rebalance", 3, r"(step .* 1\.00 of the mean\n){5}"),
    ],
)
def test_an_example(example, ranks, printed):
    done = launch(ranks, HERE.parents[1] / "examples" / f"{example}.py")
    assert done.returncode == 0, done.stderr
    assert re.search(printed, done.stdout), done.stdout


REPORT = """
import numpy
from mpi4py import MPI
from tidesort import mpsort
from tidesort.errors import TidesortError
try:
    mpsort.sort(numpy.arange(3))
except TidesortError as error:
    messages = MPI.COMM_WORLD.gather(str(error))
    if messages:
        print(*messages, sep="\\n")
"""


def test_a_library_that_cannot_be_had_raises_on_every_rank(tmp_path):
    (tmp_path / "file").touch()
    done = launch(2, "-c", REPORT, TIDESORT_CACHE=str(tmp_path / "file" / "cache"))
    assert done.stdout.count("rank 0: cannot build in") == 2
    done = launch(2, "-c", REPORT, TIDESORT_LIBRARY=str(tmp_path / "absent.so"))
    assert done.stdout.count("Set TIDESORT_LIBRARY") == 2


def test_a_library_with_another_mpi_is_refused(tmp_path):
    """A library that brings its own `PMPI_Comm_rank` stands for one linked to another MPI."""
    source = tmp_path / "other.c"
    source.write_text("int PMPI_Comm_rank(void) { return 0; }\n")
    real = build() / "lib"
    link = [f"-L{real}", f"-Wl,-rpath,{real}", "-Wl,--no-as-needed", "-ltidesort"]
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", tmp_path / "a.so", *link], check=True)
    done = launch(2, "-c", REPORT, TIDESORT_LIBRARY=str(tmp_path / "a.so"))
    assert done.stdout.count("mpi4py loaded another MPI") == 2
