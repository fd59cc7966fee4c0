"""Programs that were written against a release keep working."""

import re
import runpy
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from support.commands import mpirun

from tidesort import old_paths
from tidesort.library import resources
from tidesort.library.builds import build
from tools.release import RELEASES, unpack

STORED = Path(__file__).with_name("format-1")


def assert_runs(folder, *compile_command):
    library = build() / "lib"
    link = [f"-L{library}", f"-Wl,-rpath,{library}", "-ltidesort", "-o", "example"]
    subprocess.run([*compile_command, *link], cwd=folder, check=True)
    done = mpirun(3, folder / "example")
    assert (done.returncode, "verified on 3 ranks" in done.stdout) == (0, True), done.stderr


def test_the_examples_built_with_the_released_headers_run_on_todays_library(release, tmp_path):
    compilers = {".c": ["mpicc"], ".cpp": ["mpicxx", "-std=c++20", "-DOMPI_SKIP_MPICXX"]}
    sources = [file for file in (release / "examples").iterdir() if file.suffix in compilers]
    assert {"sort.c", "mpsort.c", "sort.cpp"} <= {source.name for source in sources}
    for source in sources:
        assert_runs(tmp_path, *compilers[source.suffix], f"-I{release}/backends/include", source)
    assert (build() / "lib/libtidesort.so.0").exists()  # The name that released binaries ask for.


@pytest.mark.skipif(not shutil.which("gfortran"), reason="it takes a Fortran compiler")
@pytest.mark.parametrize("commit", RELEASES[1:], ids=lambda commit: commit[:7])
def test_the_fortran_example_runs_with_the_released_module_and_with_todays(commit, tmp_path):
    release = unpack(commit, tmp_path, "backends/fortran", "examples/fortran")
    for root in (release / "backends", resources.BACKENDS):
        sources = [root / "fortran/tidesort.f90", release / "examples/fortran/order.f90"]
        assert_runs(tmp_path, "mpifort", *sources)


def test_the_library_still_exports_every_released_function(release):
    headers = "".join(file.read_text() for file in (release / "backends/include").glob("*.h"))
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", headers, flags=re.DOTALL)
    declared = set(re.findall(r"^[a-z][\w *]*?\b((?:tidesort|mpsort)_\w+)\(", code, re.MULTILINE))
    symbols = subprocess.check_output(["nm", "-D", build() / "lib/libtidesort.so"], text=True)
    assert {"tidesort_sort_into", "mpsort_mpi_impl"} <= declared <= set(symbols.split())


def test_the_python_examples_run(release):
    run_each = "import runpy, sys; [runpy.run_path(f, run_name='__main__') for f in sys.argv[1:]]"
    done = mpirun(2, sys.executable, "-c", run_each, *sorted(release.glob("examples/*.py")))
    assert done.returncode == 0, done.stderr
    assert "sorted and verified 200000 particles" in done.stdout


def test_the_documented_imports_work(release):
    text = "".join(page.read_text() for page in (release / "docs").glob("*.md"))
    imports = re.findall(r"^\+?(from tidesort\S* import .*)", text, re.MULTILINE)
    assert len(imports) >= 6
    names = "import tidesort; tidesort.errors.TidesortError, mpsort.__version__"
    done = mpirun(1, sys.executable, "-c", "\n".join([*imports, names]))
    assert done.returncode == 0, done.stderr


def test_the_documented_verdicts_run(release, tmp_path, monkeypatch):
    text = (release / "docs/verdicts.md").read_text()
    (code,) = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    (tmp_path / "script.py").write_text(code)
    for name in ("baseline", "tonight"):
        shutil.copytree(STORED / "complete", tmp_path / name)
    monkeypatch.chdir(tmp_path)
    found = runpy.run_path("script.py")
    assert (found["slower"], found["outliers"], len(found["table"])) == ([], [], 3)


@pytest.mark.parametrize("old", old_paths.MOVED)
def test_an_old_path_gives_todays_own_objects(old):
    module = import_module(f"tidesort.{old}")
    for home in old_paths.MOVED[old].split():
        own = {
            name: value
            for name, value in vars(import_module(f"tidesort.{home}")).items()
            if getattr(value, "__module__", None) == f"tidesort.{home}" and name[0] != "_"
        }
        assert own
        assert own.items() <= vars(module).items()
