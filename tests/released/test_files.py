"""What users stored with a release opens whole."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from support.commands import run, status, tidesort

from tidesort.harness.plan.planner import Planner
from tidesort.schema.machines import load_machine, machine_text
from tidesort.schema.manifest import Manifest
from tidesort.schema.results import read_records, write_records
from tidesort.schema.runs import read_run
from tidesort.schema.sites import read_site
from tidesort.schema.sweeps import load_sweep

STORED = Path(__file__).with_name("format-1")
FOLDERS = ["complete", "wrong", "traced", "predicted", "finished", "interrupted"]


def assert_opens_whole(folder):
    lines = (folder / "records.jsonl").read_text("utf-8").splitlines()
    records = read_run(folder).records
    assert [json.loads(record.line()) for record in records] == list(map(json.loads, lines))
    assert not any(record.model_extra for record in records)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_results_folder_keeps_every_field(name):
    assert_opens_whole(STORED / name)


def test_the_released_reference_runs_keep_every_field(release):
    folders = list((release / "data/reference").iterdir())
    assert len(folders) == 9
    for folder in folders:
        assert_opens_whole(folder)


@pytest.mark.parametrize("name", ["complete", "wrong", "finished", "interrupted"])
def test_a_manifest_keeps_every_field(name):
    stored = json.loads((STORED / name / "sweep.json").read_bytes())
    assert json.loads(Manifest.read(STORED / name).model_dump_json(exclude_none=True)) == stored


def test_stored_runs_are_judged_and_reported_as_they_were(tmp_path):
    done = tidesort("accept", STORED / "complete", "--limits", STORED / "limits.yaml")
    assert done.returncode == 0
    assert "Accepted in part: 9 of 9 limits met, 1 skipped. " in done.stdout
    assert tidesort("compare", STORED / "complete", STORED / "wrong").returncode == 1
    done = tidesort("report", *(STORED / name for name in FOLDERS[:5]), "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "slower than the rest: rank 1 on node1" in done.stdout


def test_a_stored_run_resumes(tmp_path):
    out = shutil.copytree(STORED / "complete", tmp_path / "out")
    before = read_records(out)
    write_records(out, before[1:])
    done = run(None, out, "--resume")
    assert done.returncode == 0, done.stderr
    *kept, added = read_records(out)
    assert (kept, added.point, added.status) == (before[1:], before[0].point, "verified")


def test_a_finished_run_is_accepted_and_has_nothing_to_resume(tmp_path):
    out = shutil.copytree(STORED / "finished", tmp_path / "out")
    assert run(None, out, "--resume").returncode == 0
    assert read_records(out) == read_records(STORED / "finished")
    assert tidesort("accept", out).returncode == 0


def test_a_run_whose_controller_was_killed_resumes_from_its_job_folders(tmp_path):
    out = shutil.copytree(STORED / "interrupted", tmp_path / "out")
    os.utime(out / ".lease-1", (0, 0))  # A checkout makes the lease look fresh.
    before = read_records(out)
    write_records(out, before[:-1])  # This one must come back from its job's folder.
    assert status(out)["state"] == "interrupted"
    done = run(None, out, "--resume")
    assert done.returncode == 0, done.stderr
    after = read_records(out)
    assert after[: len(before)] == before
    assert len(after) == len(read_run(out).in_state("verified")) == 12


def test_the_users_files_mean_what_they_meant():
    manifest = Manifest.read(STORED / "complete")
    sweep, site = load_sweep(str(STORED / "sweep.yaml")), read_site(str(STORED / "site.yaml"))
    assert sweep == manifest.sweep
    assert site.model_copy(update={"machine": "bluewaters"}) == manifest.site  # Then the default.
    assert Planner(sweep, site).points() == manifest.points
    text = (STORED / "machine.yaml").read_text("utf-8")
    assert yaml.safe_load(
        machine_text(load_machine(str(STORED / "machine.yaml")))
    ) == yaml.safe_load(text)


@pytest.mark.parametrize(
    ("folder", "read", "files"),
    [
        ("reframe/sweeps", load_sweep, 11),
        ("reframe/sites", read_site, 7),
        ("data/machines", load_machine, 4),
    ],
)
def test_copies_of_the_released_built_in_files_open(release, folder, read, files):
    found = list((release / folder).glob("*.yaml"))
    assert len(found) >= files
    for file in found:
        assert yaml.safe_load(file.read_bytes()).keys() <= read(str(file)).model_fields_set
