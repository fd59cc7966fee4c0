"""The checks under plain ReFrame, with a site file and with a site's own configuration."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import reframe
from support.cluster import CPUS
from support.commands import saved, statuses, tidesort

from tidesort.library import resources
from tidesort.library.builds import cache_folder
from tidesort.schema.records import Record
from tidesort.schema.results import read_records

REFRAME = Path(sys.executable).with_name("reframe")


def configuration(folder, cpus=CPUS, **extra):
    compute = {
        "name": "mc",
        "scheduler": "slurm",
        "launcher": "srun",
        "access": ["--partition=batch"],
        "environs": ["plain", "gnu"],
        "env_vars": [["OMPI_MCA_mpi_yield_when_idle", "1"]],
        "processor": {"num_cpus": cpus},
    }
    login = {"name": "front", "scheduler": "local", "launcher": "local", "environs": ["gnu"]}
    partitions = [login | {"processor": {"num_cpus": 2}}, compute | extra]
    settings = {
        "systems": [{"name": "mine", "hostnames": [".*"], "partitions": partitions}],
        "environments": [{"name": "plain", "cxx": "g++"}, {"name": "gnu", "cxx": "mpicxx"}],
    }
    (folder / "mine.py").write_text(f"site_configuration = {settings!r}")
    return folder / "mine.py"


def checks(folder, config, *flags, program=(REFRAME,), source=resources.CHECKS, **options):
    environment = options.get("env", os.environ) | {"PWD": str(folder), "HOME": str(folder)}
    environment["TIDESORT_CACHE"] = str(cache_folder())
    command = [*program, "-C", config, "-c", source, "--nocolor", *flags]
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=900
    )
    return done.returncode, done.stdout + done.stderr


def test_a_sites_configuration_alone_sizes_names_and_places_the_checks(tmp_path):
    extras = {"tidesort": {"max_nodes": 4}}
    status, said = checks(
        tmp_path, configuration(tmp_path, 12, extras=extras), "--dry-run", "-t", "1M", "-t", "mpi"
    )
    assert status == 0, said
    ran = set(re.findall(r"DRY +\] Sort %case=(\S+) /\w+ @(\S+)", said))
    assert ran == {(f"mpi_{scale}_1M", "mine:mc+gnu") for scale in ("1_node", "2_nodes", "4_nodes")}
    (file,) = tmp_path.glob("stage/mine/mc/gnu/*2_nodes*/rfm_job.sh")
    for line in (
        "#SBATCH --nodes=2",
        "#SBATCH --ntasks=24",
        "#SBATCH --partition=batch",
        "\nsrun ",
    ):
        assert line in file.read_text()
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("change", "words"),
    [({"environs": ["plain"]}, "no environment has MPI"), ({"processor": {}}, "with num_cpus")],
)
def test_a_configuration_that_cannot_run_the_sort_fails_and_says_why(tmp_path, change, words):
    status, said = checks(tmp_path, configuration(tmp_path, **change), "-r")
    assert (status, words in said, "Traceback" in said) == (1, True, False)


def test_a_sites_own_reframe_loads_the_checks_after_the_step_that_it_names(tmp_path):
    # This ReFrame has its own packages, but not tidesort, whose path is in a .pth file.
    packages = Path(reframe.__file__).parents[1]
    start = f"import sys; sys.path.append({str(packages)!r}); import reframe; %s"
    start += "; from reframe.frontend.cli import main; main()"
    source = shutil.copytree(resources.CHECKS, tmp_path / "copy/reframe")

    def load(flag, first="pass"):
        program = [sys.executable, "-S", "-c", start % first]
        return checks(tmp_path, configuration(tmp_path), flag, program=program, source=source)

    status, said = load("-r")
    assert (status, "run once: make setup VENV=.venv-reframe" in said) == (1, True), said
    assert "ReFrame 4.2.1 is not supported" in load("-l", "reframe.VERSION = '4.2.1'")[1]
    (tmp_path / "copy/.venv-reframe").symlink_to(sys.prefix)
    status, said = load("-l")
    assert (status, "Sort %case=mpi_2_nodes_1M" in said) == (0, True), said


@pytest.mark.cluster
@pytest.mark.long
def test_the_checks_run_on_the_cluster_and_leave_a_results_folder(tmp_path, cluster):
    # This cluster keeps no accounts, so ReFrame must poll it with squeue.
    config = configuration(tmp_path, scheduler="squeue")
    how = {"program": [*cluster.on(cwd=tmp_path), REFRAME], "env": cluster.environment}
    status, said = checks(tmp_path, config, "-r", "-t", "100K", "-t", "2_nodes", **how)
    assert status == 0, said
    assert "P: exchange items=100000" in said
    (out,) = tmp_path.glob("results/mine-mc-gnu-*")
    assert f"results are in {out}" in said
    assert {(r.backend, r.nodes, r.ranks) for r in read_records(out)} == {
        ("mpi", 2, 4),
        ("shmem", 2, 4),
    }
    assert tidesort("accept", out).returncode == 0


@pytest.mark.cluster
@pytest.mark.long
def test_ranks_that_crash_under_a_sites_own_launcher_end_the_job_at_once(tmp_path, cluster):
    own = {"config": str(configuration(tmp_path)), "system": "mine:mc", "environment": "gnu"}
    done = cluster.sweep(
        tmp_path, "--inject", "crash", site={"reframe": own}, nodes=2, timeout="5m"
    )
    assert (done.returncode, statuses(tmp_path / "out")) == (1, {"failed": 1}), done.stderr
    assert "exited with status" in done.stderr
    assert cluster.jobs() == []


@pytest.mark.parametrize(
    ("baseline_s", "algorithm", "status"), [(10, 2, 0), (1e-7, 2, 1), (1e-7, None, 1)]
)
def test_plain_reframe_holds_each_phase_to_a_baseline(tmp_path, baseline_s, algorithm, status):
    # No load on this machine can carry a sort of 1,000 items across either time.
    point = {"backend": "mpi", "ranks": 1, "items_per_rank": 1000, "machine": "local"}
    point["algorithm"] = algorithm
    times = {"total_s": [baseline_s], "phases_s": {"local_sort": [baseline_s]}}
    baseline = [
        Record(**point, **times, origin="measured", status="verified", launch=launch).line()
        for launch in "abc"
    ]
    (base := tmp_path / "base").mkdir()
    (base / "records.jsonl").write_text("\n".join(baseline))
    sweep = saved(tmp_path / "s.yaml", ranks=1, items=1000)
    checks = ["-C", resources.CHECKS / "config.py", "-c", resources.CHECKS]
    reframe = [Path(sys.executable).with_name("reframe"), *checks, "--report-file", "report.json"]
    environment = os.environ | {
        "PWD": str(tmp_path),
        "TIDESORT_SWEEP": str(sweep),
        "TIDESORT_BASELINE": str(base),
    }
    done = subprocess.run(
        [*reframe, "-r"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout
    assert ("failed to meet reference" in done.stdout) == bool(status)
    (first_phase,) = re.findall(r"P: local_sort .*", done.stdout)
    assert ("(r:" in first_phase) == (algorithm == 2)
    for phase in ("local_sort", "splitters", "layout", "exchange", "finish", "total"):
        assert f"P: {phase} items=1000" in done.stdout
