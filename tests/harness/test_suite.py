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
from support.commands import saved, script, statuses, tidesort

from tidesort.harness.preparation import load_site, manifest_for, planner_for, whole_plan
from tidesort.harness.suite.cases import on_node
from tidesort.library import resources
from tidesort.library.builds import cache_folder
from tidesort.schema.records import Record
from tidesort.schema.results import read_records
from tidesort.schema.runs import read_run
from tidesort.schema.sweeps import Sweep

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


def test_a_scales_tag_selects_no_larger_scale(tmp_path):
    config = configuration(tmp_path, extras={"tidesort": {"max_nodes": 512}})
    status, said = checks(tmp_path, config, "-l", "-t", "2_nodes|64_nodes", "-T", "4_nodes")
    assert (status, set(re.findall(r"case=mpi_(\d+)_node", said))) == (0, {"2", "64"}), said


def with_launcher(folder, lines, *flags):
    """Runs one small sort. `lines` stand before its launcher, and `$n` counts the launches."""
    count = f'echo >>{folder}/launches; n=$(wc -l <{folder}/launches); points="${{@: -1}}"'
    launcher = script(folder / "launcher", f'{count}\n{lines}\nexec mpirun "$@"')
    site = saved(folder / "site.yaml", launcher="openmpi", launcher_program=launcher)
    sweep = saved(folder / "s.yaml", ranks=1, items=100, repeats=1)
    variables = {"TIDESORT_SITE": site, "TIDESORT_SWEEP": sweep, "RFM_TRAP_JOB_ERRORS": "1"}
    config = resources.CHECKS / "config.py"
    status, said = checks(folder, config, "-r", *flags, env=os.environ | variables)
    (out,) = folder.glob("results/*")
    return status, said, out


def test_each_repeat_sorts_and_one_that_did_not_is_missing(tmp_path):
    fail = '[ $n != 2 ] || { echo "error: no licence" >&2; exit 1; }'
    status, said, out = with_launcher(tmp_path, fail, "--repeat", "3")
    assert (status, len(re.findall(r"OK \] .* Sort", said))) == (1, 2), said
    assert "status 1 before the first point: error: no licence" in said
    assert len({record.launch for record in read_records(out)}) == 2
    (result,) = read_run(out).results
    assert (result.state, "no licence" in result.reason) == ("missing", True)


def test_a_retry_makes_up_for_a_lost_job_but_hides_no_wrong_result(tmp_path):
    # Of two copies, one is wrong and one dies at its start. Both then sort well.
    swap = """sed -i 's/"repeats"/"inject": "swap", &/' "$points" """
    faults = f"[ $n != 1 ] || {swap}\n[ $n != 2 ] || exit 1"
    status, said, out = with_launcher(tmp_path, faults, "--repeat", "2", "--max-retries", "1")
    assert (status, len(re.findall(r"OK \] .* Sort", said))) == (1, 1), said
    assert "in an earlier attempt, items" in said
    assert statuses(out) == {"wrong": 1, "verified": 2}


@pytest.mark.cluster
def test_each_distributed_copy_sorts_on_its_own_node(tmp_path, cluster):
    # ReFrame never learns an exit code here, since this cluster keeps no accounts.
    config = configuration(tmp_path, scheduler="squeue")
    sweep = saved(tmp_path / "s.yaml", nodes=1, items=100, repeats=1)
    broken = '[ "$SLURMD_NODENAME" != node3 ] || { echo "error: no fabric" >&2; exit 1; }'
    variables = {"TIDESORT_SWEEP": sweep, "RFM_TRAP_JOB_ERRORS": "1"}
    variables["PATH"] = cluster.path_with(tmp_path, {"srun": broken})
    how = {"program": [*cluster.on(cwd=tmp_path), REFRAME], "env": cluster.environment | variables}
    status, said = checks(tmp_path, config, "-r", "--distribute=idle", **how)
    assert status == 1, said
    assert re.findall(r"FAIL +\] .* Sort.*nid=(\w+)", said) == ["node3"], said
    (out,) = tmp_path.glob("results/*")
    ran = sorted(record.environment["hostnames"] for record in read_records(out))
    assert ran == [["node1"], ["node2"], ["node4"]]
    (result,) = read_run(out).results
    assert (result.state, "node3" in result.reason) == ("missing", True)


def test_a_distributed_copy_keeps_to_the_sites_nodelist():
    site = load_site("slurm").model_copy(update={"nodelist": "n[1-4]", "exclude": "n4"})
    planner = planner_for(Sweep(nodes=[2], items=[1]), site)
    (job,) = whole_plan(planner, manifest_for(planner)).jobs
    assert on_node(job, site, "n3").hosts == ["n3", "n1"]
    assert [on_node(job, site, node) for node in ("n4", "n5")] == [None, None]
