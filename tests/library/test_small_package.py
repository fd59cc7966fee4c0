"""The distribution `tidesort-mpsort`, installed into a clean environment."""

import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from support.commands import UV, call, mpirun, script
from support.guides import Guide

from tidesort.library.builds import LIBRARY_FILE, build
from tidesort.library.resources import ROOT

HERE = Path(__file__).parent
# The calls that pmesh and mpytools make.
CALLERS = """
import numpy, mpsort, mpsort.errors, mpsort.verifier
from mpi4py import MPI
comm = MPI.COMM_WORLD
field = (numpy.arange(6.0) * 2 + comm.rank).reshape(2, 3)
places, flat, back = field.astype("i8"), numpy.empty(6), numpy.empty((2, 3))
mpsort.sort(field.flat, orderby=places.flat, comm=comm, out=flat.flat)
mpsort.permute(flat.flat, argindex=places.flat, comm=comm, out=back.flat)
assert (back == field).all() and list(mpsort.take(flat.flat, [11, 0], comm)) == [11, 0]
catalogue = numpy.rec.fromarrays([places.ravel(), field.ravel()], names="index,x")
out = numpy.empty_like(catalogue, shape=4 + 4 * comm.rank)
mpsort.sort(catalogue, orderby="index", out=out)
if sorted_x := comm.gather(out.x):
    print(mpsort.__version__, numpy.__version__, *numpy.concatenate(sorted_x).astype(int))
"""
SORTED = " ".join(map(str, range(12)))


@pytest.fixture(scope="module")
def built_sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    project = ROOT / "packages/tidesort-mpsort"
    call(sys.executable, "-m", "build", "--no-isolation", "--sdist", "--outdir", folder, project)
    (file,) = folder.iterdir()
    return file


@pytest.fixture
def sdist(built_sdist, tmp_path):
    """uv would reuse the wheel that another test built from the same path."""
    return shutil.copy(built_sdist, tmp_path)


def install(folder, *requirements, status=0, **variables):
    call(UV, "venv", "--python", sys.executable, folder)
    command = [UV, "pip", "install", "--python", folder, "--refresh-package", "tidesort-mpsort"]
    return call(*command, *requirements, status=status, cwd=ROOT, env=os.environ | variables)


def run_alone(folder, *program):
    """With no compiler on PATH, and no cache."""
    python = ["env", "-C", folder, "PATH=/none", folder / "bin/python"]
    done = mpirun(2, *python, *program, TIDESORT_CACHE=os.devnull, PYTHONPATH=str(folder))
    assert done.returncode == 0, done.stderr
    return done


def install_without_compiling(package, tmp_path):
    """Its CMake hands over the library that the other tests use."""
    link = f'mkdir "$2/lib" && ln -s "{build() / LIBRARY_FILE}" "$2/lib"'
    script(tmp_path / "cmake", f'[ "$1" != --build ] || {{ {link}; }}')
    folder = tmp_path / "my env"
    path = f"{tmp_path}:{os.environ['PATH']}"
    install(folder, "--constraint=requirements.txt", package, PATH=path)
    return folder


@pytest.mark.install
def test_it_brings_two_packages_and_is_imported_as_mpsort(sdist, tmp_path):
    folder = install_without_compiling(sdist, tmp_path)
    held = sorted(file.name.partition("-")[0] for file in folder.glob("lib/*/*/*.dist-info"))
    assert held == ["mpi4py", "numpy", "tidesort_mpsort"]
    done = run_alone(folder, "-c", CALLERS)
    assert done.stdout == f"{version('tidesort')} {version('numpy')} {SORTED}\n"
    assert "Highway" not in done.stderr


@pytest.mark.install
def test_the_guide_to_sorting_in_your_code(sdist, tmp_path):
    folder = install_without_compiling(sdist, tmp_path)
    (checkout := tmp_path / "checkout").mkdir()
    guide = Guide("guide-sort.md", checkout)
    guide.environment["PATH"] = f"{folder}/bin:{os.environ['PATH']}"
    guide.link_checkout()
    assert "[3 3 5 7], ids [1 6 5 0]" in guide.follow("first.py")
    assert "[9. 6.] on rank 0, [17.  4.] on rank 1" in guide.follow("second.py")
    guide.finish()


@pytest.mark.install
def test_it_installs_from_git_and_runs_the_examples_as_they_stand(tmp_path):
    repository = tmp_path / "repository"
    for name in ("backends", "packages", "tidesort"):
        shutil.copytree(ROOT / name, repository / name)
    for name in ("LICENSE", "pyproject.toml", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        call(*git, *command)
    address = f"git+{repository.as_uri()}#subdirectory=packages/tidesort-mpsort"
    folder = install_without_compiling(address, tmp_path)
    printed = [run_alone(folder, file).stdout for file in (ROOT / "examples").glob("*.py")]
    assert all(printed)
    assert "sorted and verified 200000 particles" in "".join(printed)


@pytest.mark.large
def test_it_compiles_without_highway_and_keeps_numpy_1(sdist, tmp_path):
    (hidden := tmp_path / "hidden.cmake").write_text("set(CMAKE_DISABLE_FIND_PACKAGE_Highway ON)")
    folder = tmp_path / "env"
    install(folder, sdist, "numpy<2", "pytest", CMAKE_TOOLCHAIN_FILE=str(hidden))
    done = run_alone(folder, "-c", CALLERS)
    assert done.stdout.endswith(f" 1.26.4 {SORTED}\n")
    assert done.stderr.count("was built without Highway") == 1
    # The cases import the package by its other name.
    (folder / "tidesort.py").write_text("import mpsort")
    done = run_alone(folder, HERE / "ranks.py", "sorts", "orders", "casts")
    assert "passed case_warnings_name_the_fields" in done.stdout


@pytest.mark.large
def test_a_missing_mpi_is_named_with_its_fix(sdist, tmp_path):
    (hidden := tmp_path / "hidden.cmake").write_text("set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)")
    done = install(tmp_path / "env", sdist, status=1, CMAKE_TOOLCHAIN_FILE=str(hidden))
    assert "MPI is missing. Install" in done.stderr
    assert "Traceback" not in done.stderr
