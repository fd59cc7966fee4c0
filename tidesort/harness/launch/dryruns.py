"""A dry run: ReFrame writes every job's script, and nothing is built or submitted."""

import shlex
import shutil
from pathlib import Path

from tidesort.harness.launch.reframe_process import Batch, ReframeProcess
from tidesort.harness.plan.jobs import SCRIPT
from tidesort.harness.plan.planner import Plan
from tidesort.library.errors import TidesortError
from tidesort.schema.sites import Site


def write_scripts(plan: Plan, site: Site, out: Path) -> list[Path]:
    root = out / "dry-run"
    shutil.rmtree(root, ignore_errors=True)
    folders = [root / f"{number:04}-{job.name}" for number, job in enumerate(plan.jobs, 1)]
    for job, folder in zip(plan.jobs, folders, strict=True):
        job.write(folder)
    process = ReframeProcess(Batch(site=site, folders=folders), root / "reframe", dry_run=True)
    try:
        process.wait()
    finally:
        process.stop()
    scripts = [folder / SCRIPT for folder in folders]
    if not all(script.exists() for script in scripts):
        raise TidesortError(process.why_no_job())
    for build in process.folder.glob("stage/*/*/*/Build*/rfm_build.sh"):
        lines = ["#!/bin/bash", f"cd {shlex.quote(str(build.parent))} && ./{build.name}", ""]
        (root / "build.sh").write_text("\n".join(lines), encoding="utf-8")
    return scripts
