"""The package, installed in a clean environment and used away from the checkout."""

import json
import os
import sys
import zipfile
from pathlib import Path

import pytest
from support.commands import UV, call, saved, statuses

from tidesort.library.resources import ROOT

pytestmark = pytest.mark.install

ROOT_MAY_LAUNCH = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """`build` makes it from the sdist, so it proves both."""
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    (file,) = folder.glob("*-py3-none-any.whl")
    return file


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "my env"
    call(UV, "venv", "--python", sys.executable, folder)
    pins = ["--constraint", "requirements.txt"]
    call(UV, "pip", "install", "--python", folder, *pins, f"{wheel}[mpi]", cwd=ROOT)
    return folder / "bin"


def test_the_wheel_holds_all_that_the_package_reads(wheel):
    held = set(zipfile.ZipFile(wheel).namelist())
    folders = ("tidesort", "backends", "reframe", "data", "spack.yaml")
    tracked = call("git", "ls-files", *folders, cwd=ROOT).stdout.splitlines()
    wanted = {f if f.startswith("tidesort/") else f"tidesort/bundled/{f}" for f in tracked}
    assert wanted <= held
    assert not any("race" in Path(name).parts or "experiments" in name for name in held)
    assert all(name.startswith(("tidesort/", "tidesort-")) for name in held)


def test_a_sweep_and_its_report_work_from_any_folder(programs, tmp_path):
    sweep = saved(tmp_path / "s.yaml", backends=["mpi", "paper"], ranks=1, items=["1K", "10K"])
    call(programs / "tidesort", "run", sweep, "--out", "out", cwd=tmp_path)
    assert statuses(tmp_path / "out") == {"verified": 4}
    assert "<html" in (tmp_path / "out/report.html").read_text()
    where = "from tidesort.library import resources; print(resources.ROOT)"
    root = call(programs / "python", "-c", where, cwd=tmp_path).stdout.strip()
    assert Path(root).is_relative_to(programs.parent)


def test_built_in_sweeps_and_sites_travel(programs, tmp_path):
    done = call(programs / "tidesort", "plan", "paper", "--site=bluewaters", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["jobs"]


def test_the_library_sorts(programs, tmp_path):
    launch = ["mpirun", "--oversubscribe", "-n", "2", programs / "python"]
    done = call(*launch, ROOT / "examples/sort.py", cwd=tmp_path, env=os.environ | ROOT_MAY_LAUNCH)
    assert "sorted and verified 200000 particles" in done.stdout


@pytest.mark.parametrize(
    ("hidden", "advice"),
    [
        ("-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON", "MPI is missing. Install"),
        (
            "-DCMAKE_FIND_ROOT_PATH=/none -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY",
            "Highway is miss",
        ),
    ],
)
def test_a_missing_library_is_named_with_its_fix(programs, tmp_path, hidden, advice):
    site = saved(tmp_path / "site.yaml", cmake_options=hidden)
    environment = os.environ | {"TIDESORT_CACHE": str(tmp_path)}
    command = [programs / "tidesort", "bench", "--site", site]
    done = call(*command, status=1, cwd=tmp_path, env=environment)
    assert advice in done.stderr
    assert "Traceback" not in done.stderr
