"""The job scripts that ReFrame writes for each scheduler."""

import subprocess

import pytest
from support.commands import run, saved


@pytest.mark.parametrize(
    ("site", "lines"),
    [
        (
            "lumi",
            [
                "#SBATCH --nodes=8",
                "#SBATCH --ntasks=1000",
                "#SBATCH --account=p1",
                "srun --nodes=8 --ntasks=1000 --ntasks-per-node=128 ",
            ],
        ),
        ("pbs", ["#PBS -l select=8:mpiprocs=128:ncpus=128:mem=", "#PBS -A p1", "mpirun -n 1000 "]),
        (
            "bluewaters",
            [
                "#PBS -l nodes=32:ppn=32:xe",
                "#PBS -l nodes=5000:ppn=32:xe",
                "aprun -n 160000 -N 32 ",
            ],
        ),
    ],
)
def test_a_dry_run_writes_scripts_with_the_nodes_rounded_up(tmp_path, site, lines):
    out = tmp_path / "dry run"
    sweep = saved(tmp_path / "s.yaml", ranks=[1000, 160_000], items=["100K", "10M"])
    done = run(sweep, out, "--site", site, "--account", "p1", "--dry-run")
    assert done.returncode == 0, done.stderr
    scripts = list(out.glob("dry-run/*/job.sh"))
    written = [line for file in scripts for line in file.read_text().splitlines()]
    for line in lines:
        assert any(each.startswith(line) for each in written), line
    assert all(f" '{out}/" in line for line in written if line.startswith("cd "))
    assert all(subprocess.run(["bash", "-n", file]).returncode == 0 for file in scripts)
    assert not (out / "records.jsonl").exists()
