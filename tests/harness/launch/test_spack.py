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
    spack._environment.cache_clear()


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


def with_spack(folder, version="1.0.0", packages=None, scheduler="local", **settings):
    """A site whose Spack has this version, and these packages in the user's configuration."""
    answer = shlex.quote(yaml.safe_dump({"packages": packages or {}}))
    script(folder / "spack", f"[ $1 = --version ] && echo '{version}' || echo {answer}")
    own = {"setup": f'echo Welcome; PATH={shlex.quote(str(folder))}:"$PATH"', "spack": settings}
    return Site(**load_site(scheduler).model_dump() | own)


def manifest(site):
    return yaml.safe_load((spack.stage(site) / "spack.yaml").read_text())["spack"]


def refusal(site):
    lines = "\n".join(spack.preparation(site))
    done = subprocess.run(["bash", "-ec", lines], capture_output=True, text=True)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr


def externals(*specs):
    return {
        spec.partition("@")[0]: {"externals": [{"spec": spec, "prefix": "/"}]} for spec in specs
    }


@pytest.mark.parametrize("version", ["0.23.1 (2bfcc69)", "1.0.0"])
def test_each_version_gets_an_environment_and_a_recipe_that_it_reads(
    tmp_path, monkeypatch, version
):
    monkeypatch.setenv(spack_stand_in.VERSION_VARIABLE, version)
    site = with_spack(tmp_path, version)
    assert not refusal(site)
    recipe, _, spec = spack_stand_in.follow(spack.stage(site))
    assert "-DTIDESORT_SHMEM:BOOL=ON" in spack_stand_in.cmake_arguments(recipe, spec)


def test_an_older_spack_is_refused(tmp_path):
    assert "older than 0.23" in refusal(with_spack(tmp_path, "0.22.5"))


@pytest.mark.parametrize(
    ("scheduler", "fabric", "openmpi", "libfabric"),
    [
        ("slurm", "InfiniBand", "fabrics=ucx", "verbs"),
        ("slurm", "slingshot", "fabrics=ofi,ucx", "cxi"),
        ("local", "efa", "fabrics=ofi,ucx", "efa"),
        ("pbs", "omnipath", "fabrics=ofi,ucx schedulers=tm", "opx,psm2"),
        ("pbs", "tcp", "fabrics=ucx schedulers=tm", "tcp"),
    ],
)
def test_a_named_fabric_is_required(tmp_path, scheduler, fabric, openmpi, libfabric):
    site = with_spack(tmp_path, "1.0.0", externals("openpbs@23"), scheduler, fabric=fabric)
    packages = manifest(site)["packages"]
    assert not refusal(site)
    assert packages["mpi"] == {"require": ["openmpi"]}
    assert packages["openmpi"]["require"][0]["spec"] == openmpi
    assert packages["libfabric"]["require"][0]["spec"] == f"fabrics={libfabric}"
    assert ("+verbs" in str(packages["ucx"])) == (libfabric == "verbs")
    assert ("schedulers=slurm" in packages["openmpi"]["prefer"]) == (scheduler == "slurm")
    assert "+legacylaunchers" in str(packages["openmpi"])
    if SCHEMA:
        jsonschema.validate({"spack": manifest(site)}, json.loads(Path(SCHEMA).read_text()))


# As `spack external find` describes Debian's.
DEBIAN = "openmpi@4.1.4~cuda+cxx+pmi fabrics=ofi,psm,psm2,ucx schedulers=slurm"


@pytest.mark.parametrize("scheduler", ["local", "slurm", "pbs"])
def test_an_external_open_mpi_is_used_as_it_is(tmp_path, scheduler):
    site = with_spack(tmp_path, packages=externals(DEBIAN), scheduler=scheduler)
    assert not refusal(site)
    assert "openmpi" not in manifest(site)["packages"]


@pytest.mark.parametrize(
    ("packages", "settings", "error"),
    [
        ({}, {"scheduler": "pbs"}, "Declare openpbs or torque as an external"),
        ({"mpi": {"require": "openmpi@5"}}, {"scheduler": "pbs"}, "Declare openpbs"),
        ({"mpi": {"require": ["cray-mpich"]}}, {"scheduler": "pbs", "fabric": "slingshot"}, ""),
        ({}, {"scheduler": "pbs", "variants": "~shmem ^mpich"}, ""),
        (externals(DEBIAN), {"fabric": "infiniband"}, ""),
        (externals(DEBIAN), {"fabric": "omnipath"}, ""),
        (externals(DEBIAN), {"fabric": "slingshot"}, "needs libfabric with fabrics=cxi"),
        (externals(DEBIAN, "libfabric@1.15 fabrics=cxi,tcp"), {"fabric": "slingshot"}, ""),
        (externals("libfabric@1.15 fabrics=tcp"), {"fabric": "efa"}, "with fabrics=efa"),
        (externals("openmpi@5 fabrics=none"), {"fabric": "infiniband"}, "openmpi with fabrics=ucx"),
    ],
)
def test_what_a_site_lacks_is_named(tmp_path, packages, settings, error):
    said = refusal(with_spack(tmp_path, packages=packages, **settings))
    assert (error in said, bool(said)) == (True, bool(error))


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
