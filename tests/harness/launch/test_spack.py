"""All of the Spack build that can be checked without Spack. `make spack-check` does the rest."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from support import spack_stand_in
from support.commands import run, saved, script, statuses, tidesort

from tidesort.harness.launch import launchers, spack
from tidesort.harness.preparation import load_site
from tidesort.library import resources
from tidesort.schema.results import read_records
from tidesort.schema.sites import Site

SCHEMA = os.environ.get("TIDESORT_SPACK_SCHEMA")
VARIANTS = ["~shmem~baselines", "+shmem~baselines openshmem=sos", "~shmem+baselines"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TIDESORT_CACHE", str(tmp_path / "my cache"))
    spack._folder.cache_clear()


@pytest.fixture
def own_mpi(tmp_path):
    """The site and the external MPI that the docs show."""
    text = (resources.ROOT / "docs/install.md").read_text().partition("## Spack")[2]
    site, packages = re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)
    (tmp_path / "packages.yaml").write_text(packages)
    (tmp_path / "site.yaml").write_text(site)
    return load_site(str(tmp_path / "site.yaml"))


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """What a site needs for `spack` to be the stand-in."""
    folder = tmp_path_factory.mktemp("spack")
    script(folder / "spack", f'exec {shlex.join([sys.executable, spack_stand_in.__file__])} "$@"')
    variables = {spack_stand_in.BUILD_VARIABLE: str(folder)}
    return {"environment": variables, "setup": f'PATH={shlex.quote(str(folder))}:"$PATH"'}


@pytest.mark.skipif(not SCHEMA, reason="TIDESORT_SPACK_SCHEMA names no copy of Spack's schema")
def test_the_environments_fit_spacks_schema(own_mpi):
    validator = jsonschema.Draft7Validator(json.loads(Path(SCHEMA).read_text()))
    staged = spack.stage(own_mpi)
    for file in (resources.SPACK_ENVIRONMENT, staged / "spack.yaml"):
        validator.validate(yaml.safe_load(file.read_text()))
    validator.validate({"spack": yaml.safe_load((staged / "site.yaml").read_text())})
    assert not validator.is_valid({"spack": {"develop": {"tidesort": {"folder": "backends"}}}})


def test_the_staged_paths_reach_the_recipe_and_the_sources(own_mpi):
    staged = spack.stage(own_mpi)
    recipe, sources, spec = spack_stand_in.follow(staged)
    assert spec == "tidesort ~shmem"
    for file in (recipe, sources / "CMakeLists.txt", sources / "sort/sort.cpp"):
        original = resources.ROOT / file.resolve().relative_to(staged)
        assert file.read_bytes() == original.read_bytes()


def test_an_environment_is_staged_once_for_each_configuration(own_mpi):
    first = spack.stage(own_mpi)
    copied = (first / "backends/CMakeLists.txt").stat().st_mtime_ns
    assert (spack.stage(own_mpi) / "backends/CMakeLists.txt").stat().st_mtime_ns == copied
    assert spack.stage(load_site("local")) != first


@pytest.mark.parametrize("variants", ["", *VARIANTS])
def test_the_recipes_options_exist_in_cmake(variants):
    recipe, sources, _ = spack_stand_in.follow(resources.ROOT)
    text = (sources / "CMakeLists.txt").read_text()
    options = {*re.findall(r"(?:option|set)\((TIDESORT_\w+)", text), "MPI_CXX_COMPILER"}
    used = {word[2:].split(":")[0] for word in spack_stand_in.cmake_arguments(recipe, variants)}
    assert {"TIDESORT_SHMEM", "TIDESORT_BASELINES"} <= used <= options


@pytest.mark.skipif(shutil.which("spack"), reason="Spack is installed")
@pytest.mark.parametrize("command", [["build"], ["run", "smoke", "--max-ranks", "1"]])
def test_a_missing_spack_is_named(tmp_path, command):
    done = tidesort(*command, "--builder", "spack", cwd=tmp_path)
    assert done.returncode == 1
    assert "Spack is missing" in done.stderr


@pytest.mark.parametrize(("version", "refused"), [("0.23.1 (2bfcc69)", True), ("1.0.0", False)])
def test_a_spack_before_version_1_is_refused(tmp_path, version, refused):
    script(tmp_path / "spack", f"echo '{version}'")
    site = Site(setup=f'PATH={shlex.quote(str(tmp_path))}:"$PATH"')
    lines = "\n".join(spack.preparation(site))
    done = subprocess.run(["bash", "-ec", lines], capture_output=True, text=True)
    assert (bool(done.returncode), "Spack 1.0 or later" in done.stderr) == (refused, refused)


@pytest.mark.parametrize(
    ("site", "fabric", "openmpi", "libfabric"),
    [
        ("local", None, "fabrics=ucx schedulers=auto", "verbs"),
        ("slurm", "InfiniBand", "fabrics=ucx schedulers=slurm", "verbs"),
        ("slurm", "slingshot", "fabrics=ofi,ucx schedulers=slurm", "cxi"),
        ("pbs", "omnipath", "fabrics=ofi,ucx schedulers=tm", "opx"),
        ("pbs", "tcp", "fabrics=ucx schedulers=tm", "tcp"),
    ],
)
def test_mpi_is_built_for_the_sites_fabric_and_scheduler(site, fabric, openmpi, libfabric):
    site = Site(**load_site(site).model_dump() | {"spack": {"fabric": fabric}})
    packages = yaml.safe_load((spack.stage(site) / "spack.yaml").read_text())["spack"]["packages"]
    assert packages["openmpi"]["prefer"] == [openmpi]
    assert libfabric in packages["libfabric"]["prefer"][0]
    (ucx,) = packages["ucx"]["prefer"]
    assert ("+cma" in ucx, "+verbs" in ucx) == (True, libfabric == "verbs")


def test_each_transport_finds_its_own_mpirun():
    site = Site(builder="spack", spack={"variants": "openshmem=sos"})
    staged = spack.stage(site)
    for view in yaml.safe_load((staged / "spack.yaml").read_text())["spack"]["view"].values():
        (tools := staged / view["root"] / "bin").mkdir(parents=True)
        has_hydra = "hydra" in view.get("select", ["hydra"]) and "hydra" not in view.get(
            "exclude", []
        )
        script(tools / "mpirun", "echo HYDRA" if has_hydra else "echo Open MPI")
    assert [launchers.kind(site, each) for each in ("mpi", "shmem")] == ["openmpi", "hydra"]


def test_spacks_own_error_reaches_the_user(tmp_path, stand_in):
    site = saved(tmp_path / "site.yaml", **stand_in, builder="spack", spack={"variants": "+cuda"})
    done = run("smoke", tmp_path / "out", "--site", site, "--max-ranks", "1")
    assert done.returncode == 1
    assert "No such variant" in done.stderr


@pytest.mark.parametrize("variants", VARIANTS)
@pytest.mark.long
def test_each_variant_builds_its_backends_and_no_others(tmp_path, stand_in, variants):
    site = saved(tmp_path / "site.yaml", **stand_in, builder="spack", spack={"variants": variants})
    done = tidesort("build", "--site", site)
    assert done.returncode == 0, done.stderr
    prefix = Path(done.stdout.strip())
    assert (prefix / "bin/tidesort-bench-shmem").exists() == ("+shmem" in variants)
    done = tidesort("bench", "--site", site, "--backend", "merge", "--items", "100", "--json")
    expected = "verified" if "+baselines" in variants else "failed"
    assert json.loads(done.stdout)["status"] == expected


@pytest.mark.long
def test_a_sweep_builds_through_reframes_spack_build_system(tmp_path, stand_in):
    site = saved(tmp_path / "site.yaml", **stand_in)
    sweep = saved(tmp_path / "s.yaml", backends=["paper", "shmem"], ranks=2, items=100)
    done = run(sweep, tmp_path / "out", "--site", site, "--builder", "spack")
    assert done.returncode == 0, done.stderr
    assert statuses(tmp_path / "out") == {"verified": 2}
    assert {record.environment["builder"] for record in read_records(tmp_path / "out")} == {"spack"}
