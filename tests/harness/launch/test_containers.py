"""The real images under a real Apptainer. `make test-containers` builds them first."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest
from support.commands import run, saved, statuses, tidesort
from support.loopback_slurm import SITE

from tidesort.schema.results import read_records

pytestmark = pytest.mark.containers

IMAGES = Path(os.environ.get("TIDESORT_IMAGES", "build/images")).absolute()
OPEN_MPI, MPICH, FIGURES = (IMAGES / f"tidesort-{n}.sif" for n in ("openmpi", "mpich", "figures"))
AWKWARD = 'my, "results": $(touch made)'


@pytest.fixture(autouse=True)
def nothing_is_built(tmp_path, monkeypatch):
    monkeypatch.setenv("TIDESORT_CACHE", str(tmp_path / "cache"))
    yield
    assert not (tmp_path / "cache").exists()


def bench(image, *flags, **options):
    return tidesort("bench", "--image", image, "--items", "1000", "--json", *flags, **options)


def environment_of(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["environment"]


def test_the_benchmark_images_are_small():
    assert max(OPEN_MPI.stat().st_size, MPICH.stat().st_size) < 150e6


@pytest.mark.parametrize("image", [OPEN_MPI, MPICH, FIGURES], ids=lambda image: image.stem)
def test_an_image_passes_its_own_test(image):
    assert subprocess.run(["apptainer", "test", image]).returncode == 0


def test_smoke_passes_with_the_images_own_launcher(tmp_path):
    done = run("smoke", tmp_path / "out", "--image", OPEN_MPI)
    assert done.returncode == 0, done.stderr
    assert statuses(tmp_path / "out") == {"verified": 480}
    digest = f"sha256:{hashlib.sha256(OPEN_MPI.read_bytes()).hexdigest()}"
    expected = {"builder": "image", "image_digest": digest, "image_launcher": "image"}
    assert all(r.environment.items() >= expected.items() for r in read_records(tmp_path / "out"))


def test_smoke_passes_under_slurm(tmp_path, slurm):
    site = saved(tmp_path / "site.yaml", **SITE, max_jobs=1, image=str(OPEN_MPI))
    done = run("smoke", tmp_path / "out", "--site", site, "--timeout", "5m", env=slurm.environment)
    assert done.returncode == 0, done.stderr
    assert statuses(tmp_path / "out") == {"verified": 480}
    assert all(r.environment["launcher"][:4] == "srun" for r in read_records(tmp_path / "out"))


@pytest.mark.parametrize("launcher", ["host", "image"])
def test_paths_stay_text(tmp_path, launcher):
    folder = tmp_path / AWKWARD
    folder.mkdir()
    (folder / "my image.sif").hardlink_to(OPEN_MPI)
    flags = ["--image", "my image.sif", "--image-launcher", launcher]
    sweep = saved(tmp_path / "s.yaml", backends=["mpi", "shmem"], ranks=2, items="100K")
    done = run(sweep, folder / "out", *flags, cwd=folder)
    assert done.returncode == 0, done.stderr
    assert statuses(folder / "out") == {"verified": 2}
    environment_of(bench(*flags[1:], "--save-data", "items", cwd=folder))
    assert (folder / "items/output-1.bin").stat().st_size == 8000
    assert not list(tmp_path.rglob("made"))


def test_mpich_runs_under_either_launcher_and_has_no_shmem(tmp_path):
    assert "MPICH" in environment_of(bench(MPICH))["mpi"]
    site = saved(tmp_path / "site.yaml", launcher_program="mpirun.mpich")
    assert environment_of(bench(MPICH, "--site", site))["image_launcher"] == "host"
    assert "no OpenSHMEM" in json.loads(bench(MPICH, "--backend", "shmem").stdout)["reason"]


def test_a_hosts_library_stands_in_for_the_images(tmp_path):
    """The host's MPICH, under the name that Cray's has, and with a version that tells it apart."""
    (library,) = Path("/usr/lib").glob("*/libmpich.so.12")
    marked = library.read_bytes().replace(b"MPICH Version:", b"HOSTS Version:")
    (tmp_path / "libmpi.so.12").write_bytes(marked)
    image = {"libraries": str(tmp_path)}
    site = saved(tmp_path / "site.yaml", launcher_program="mpirun.mpich", image=image)
    assert "HOSTS" in environment_of(bench(MPICH, "--site", site))["mpi"]


@pytest.mark.parametrize(("image", "launcher"), [(OPEN_MPI, "mpirun.mpich"), (MPICH, "mpirun")])
def test_another_mpis_mpirun_is_refused(tmp_path, image, launcher):
    site = saved(tmp_path / "site.yaml", launcher_program=launcher)
    done = run("smoke", tmp_path / "out", "--site", site, "--image", image)
    assert done.returncode == 2
    assert "MPI mismatch" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("interface", "status"), [("pmix", 1), ("pmi2", 0)])
def test_sruns_wrong_interface_is_explained(tmp_path, slurm, interface, status):
    site = saved(tmp_path / "site.yaml", **SITE, launcher_options=f"--mpi={interface}")
    sweep = saved(tmp_path / "s.yaml", ranks=2, items=100)
    done = run(sweep, tmp_path / "out", "--site", site, "--image", MPICH, env=slurm.environment)
    assert done.returncode == status, done.stderr
    assert ("--mpi=pmi2" in done.stderr) == bool(status)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("absent.sif", "is not a file"),
        (__file__, "cannot read"),
        (FIGURES, "not a benchmark image"),
    ],
)
def test_another_file_is_refused(file, cause):
    done = bench(file)
    assert done.returncode == 2
    assert cause in done.stderr


def test_the_figures_image_needs_nothing_else(tmp_path):
    alone = ["--containall", "--bind", f"{tmp_path}:/mnt"]
    subprocess.run(["apptainer", "run", *alone, FIGURES, "/mnt"], check=True)
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "figure1.png").stat().st_size > 10_000
