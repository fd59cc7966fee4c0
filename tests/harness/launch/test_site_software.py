"""Sites whose software differs: no OpenSHMEM module, a small heap, Singularity, a newer glibc."""

import json

import pytest
from support.commands import run, saved, script, tidesort

from tidesort.harness.launch import images
from tidesort.harness.launch.software import build_with_cmake
from tidesort.schema.results import read_records
from tidesort.schema.sites import Software

LABELS = {"format": "1", "mpi": "openmpi", "mpi.version": "4.1.4", "transports": "mpi"}
LOADER = (
    "driver: /lib/libc.so.6: version `GLIBC_2.38' not found (required by /opt/cray/libfabric.so.1)"
)


def test_a_missing_shmem_module_skips_only_the_shmem_points(tmp_path, monkeypatch):
    lmod = 'module() { echo "The following module(s) are unknown: $2" >&2; return 1; }'
    (tmp_path / "lmod.sh").write_text(lmod)
    site = saved(tmp_path / "site.yaml", shmem={"modules": "cray-openshmemx"})
    sweep = saved(tmp_path / "s.yaml", backends=["mpi", "shmem"], ranks=2, items=100)
    monkeypatch.setenv("BASH_ENV", str(tmp_path / "lmod.sh"))
    done = run(sweep, tmp_path / "out", "--site", site)
    assert done.returncode == 0, done.stderr
    records = {record.backend: record for record in read_records(tmp_path / "out")}
    assert (records["mpi"].status, records["shmem"].status) == ("verified", "skipped")
    assert "unknown: cray-openshmemx" in records["shmem"].reason


@pytest.mark.parametrize(("heap", "status"), [("16M", "failed"), ("0.5g", "verified")])
def test_scratch_past_the_heap_is_refused_before_the_library_is_asked(tmp_path, heap, status):
    # Open MPI 4 ignores Cray's variable, and would give the block from its own 256 MiB.
    sizes = f"-u SHMEM_SYMMETRIC_SIZE -u SHMEM_SYMMETRIC_HEAP_SIZE XT_SYMMETRIC_HEAP_SIZE={heap}"
    launcher = script(tmp_path / "mpirun", f'exec env {sizes} mpirun "$@"')
    site = saved(tmp_path / "site.yaml", launcher="openmpi", launcher_program=launcher)
    flags = ["--backend", "shmem", "--ranks", 2, "--items", "1M", "--repeats", 1, "--json"]
    record = json.loads(tidesort("bench", "--site", site, *flags).stdout)
    assert record["status"] == status
    assert ("raise SHMEM_SYMMETRIC_SIZE" in record.get("reason", "")) == (status == "failed")


def singularity_site(folder, action):
    """A host with no Apptainer. Its stand-in for SingularityCE knows only that one's options."""
    answer = {"labels": {f"org.tidesort.{name}": value for name, value in LABELS.items()}}
    (folder / "bin").mkdir()
    script(
        folder / "bin/singularity",
        f"""[ "$1" = inspect ] && exec echo '{json.dumps({"data": {"attributes": answer}})}'
        shift
        while [[ $1 = -* ]]; do
            case $1 in
                --no-eval) shift ;;
                --mount | --bind | --env) shift 2 ;;
                *) echo "unknown flag: $1" >&2; exit 255 ;;
            esac
        done
        {action}""",
    )
    (folder / "image.sif").touch()
    image = {"file": "image.sif", "launcher": "host"}
    return saved(folder / "site.yaml", image=image, setup=f"PATH={folder}/bin:/usr/bin:/bin")


def test_singularity_runs_an_image_where_there_is_no_apptainer(tmp_path):
    native = f'exec "{build_with_cmake(Software())}${{2#{images.PREFIX}}}" "${{@:3}}"'
    site = singularity_site(tmp_path, native)
    done = run(saved(tmp_path / "s.yaml", ranks=2, items=100), tmp_path / "out", "--site", site)
    assert done.returncode == 0, done.stderr
    assert tidesort("bench", "--site", site, "--items", 100).returncode == 0


def test_doctor_names_a_host_library_that_needs_a_newer_glibc(tmp_path):
    (tmp_path / "loader").write_text(f"{LOADER}\n")
    site = singularity_site(tmp_path, f"cat {tmp_path}/loader >&2; exit 1")
    done = tidesort("doctor", "--site", site, cwd=tmp_path)
    assert done.returncode == 1
    said = " ".join(done.stdout.split())
    assert "/opt/cray/libfabric.so.1 needs glibc 2.38, which is newer than the image's" in said
