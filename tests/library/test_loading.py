"""Which `libtidesort.so` a sort loads, and what every rank says when there is none to load."""

import subprocess
import sys

import pytest
from support.commands import mpirun

from tidesort.library.builds import LIBRARY_FILE, build

REPORT = """
import numpy
from mpi4py import MPI
from tidesort import mpsort
from tidesort.errors import TidesortError
from tidesort.library import loading
try:
    mpsort.sort(numpy.arange(3))
    message = f"loaded {next(iter(loading._loaded))}"
except TidesortError as error:
    message = str(error)
if messages := MPI.COMM_WORLD.gather(message):
    print(*messages, sep="\\n")
"""
# A library that brings its own `PMPI_Comm_rank` stands for one linked to another MPI.
OWN_MPI = "int PMPI_Comm_rank(void) { return 0; }"


def report(*launcher, **variables):
    done = mpirun(2, *launcher, sys.executable, "-c", REPORT, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def compiled(path, source, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-xnone", "-Wl,--no-as-needed", "-o", path]
    subprocess.run([*command, *flags], input=source, text=True, check=True)
    return str(path)


def around_ours(path, source):
    real = build() / "lib"
    return compiled(path, source, f"-L{real}", f"-Wl,-rpath,{real}", "-ltidesort")


def test_a_library_that_cannot_be_had_raises_on_every_rank(tmp_path):
    (tmp_path / "file").touch()
    assert report(TIDESORT_CACHE=str(tmp_path / "file/cache")).count("rank 0: cannot build in") == 2
    assert report(TIDESORT_LIBRARY=str(tmp_path / "absent.so")).count("Set TIDESORT_LIBRARY") == 2


def test_a_library_with_another_mpi_is_refused(tmp_path):
    library = around_ours(tmp_path / "a.so", OWN_MPI)
    assert report(TIDESORT_LIBRARY=library).count("mpi4py loaded another MPI") == 2


@pytest.mark.parametrize("version", ["0.0.9", "1.0.0", None])
def test_a_library_of_another_version_is_refused(tmp_path, version):
    source = f'const char* tidesort_version(void) {{ return "{version}"; }}' if version else ""
    said = report(TIDESORT_LIBRARY=compiled(tmp_path / "a.so", source))
    assert said.count(f"a.so is {version or 'an older one'}") == 2


def test_a_finished_build_for_our_mpi_loads_without_tools_and_writes_nothing(tmp_path):
    cache, sources = tmp_path / "cache", build().name.partition("-")[0]
    ours, same_name, other, stale = (
        cache / name / LIBRARY_FILE
        for name in (f"{sources}-1", f"{sources}-2", f"{sources}-3", "other-sources")
    )
    around_ours(ours, "")
    around_ours(stale, "")
    around_ours(same_name, OWN_MPI)
    ends_at_once = "void abort(void); __attribute__((constructor)) void start(void) { abort(); }"
    compiled(other, "", compiled(tmp_path / "libmpi.so.999", ends_at_once, "-Wl,-h,libmpi.so.999"))
    for library in (ours, same_name, other, stale):
        (library.parents[1] / ".finished").touch()
    before = sorted(cache.rglob("*"))
    cache.chmod(0o555)
    job = {"TIDESORT_CACHE": str(cache), "LOADEDMODULES": "hdf5", "LD_LIBRARY_PATH": str(tmp_path)}
    assert report("env", "PATH=/none", **job) == f"loaded {ours}\n" * 2
    assert sorted(cache.rglob("*")) == before


@pytest.mark.large
def test_a_first_sort_builds_only_the_library(tmp_path):
    said = report(TIDESORT_CACHE=str(tmp_path))
    (library,) = tmp_path.glob(f"*/{LIBRARY_FILE}")
    assert said == f"loaded {library}\n" * 2
    assert not [*tmp_path.glob("*/bin/*"), *tmp_path.glob("*/lib/*.a")]
