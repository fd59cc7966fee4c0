"""MPICH under srun alone: the compiler links MPI itself, and there is no mpirun or oshcc."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.commands import run, saved, script, statuses, tidesort
from support.loopback_slurm import SITE

from tidesort.schema.results import read_records

pytestmark = pytest.mark.slurm


@pytest.fixture(scope="module")
def environment(slurm, tmp_path_factory):
    tools = tmp_path_factory.mktemp("bin")
    for tool in Path("/usr/bin").iterdir():
        if not re.match(r"mpi|osh|shmem|orte|opal|ompi|hydra|CC$", tool.name):
            (tools / tool.name).symlink_to(tool)
    script(tools / "CC", 'exec /usr/bin/mpicxx.mpich "$@"')
    assert not any(shutil.which(name, path=tools) for name in ("mpirun", "mpiexec", "oshcc"))
    return slurm.environment | {"PATH": str(tools), "TIDESORT_CACHE": str(tools / "cache")}


def site(folder, plugin):
    source, library = Path(__file__).with_name("yield_when_idle.c"), folder / "yield.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    options = [f"--mpi={plugin}", f"--export=ALL,LD_PRELOAD={library}"]
    cray = {"compiler": "CC", "mpi_compiler": "CC", "max_jobs": 2}
    return saved(folder / "cray.yaml", **SITE, **cray, launcher_options=options)


def test_smoke_passes(tmp_path, environment):
    # The plan cannot know that these nodes' cores are virtual.
    flags = ["--site", site(tmp_path, "pmi2"), "--timeout", "5m"]
    done = run("smoke", tmp_path / "out", *flags, env=environment)
    assert done.returncode == 0, done.stderr
    assert "no OpenSHMEM" in done.stderr
    assert statuses(tmp_path / "out") == {"verified": 360, "skipped": 120}
    verified = (record for record in read_records(tmp_path / "out") if record.backend != "shmem")
    assert all("MPICH" in record.environment["mpi"] for record in verified)


def test_doctor_names_the_wrong_plugin(tmp_path, environment):
    done = tidesort("doctor", "--site", site(tmp_path, "pmix"), cwd=tmp_path, env=environment)
    assert done.returncode == 1
    assert "the world has 1" in done.stdout
    assert "--mpi setting of srun" in done.stdout
