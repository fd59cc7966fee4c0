"""A dry run: ReFrame writes every job's script, and nothing is built or submitted."""

import shlex
import shutil
from pathlib import Path

from tidesort.errors import TidesortError
from tidesort.harness.jobs import SCRIPT
from tidesort.harness.plans import Plan
from tidesort.harness.sessions import Order, Session
from tidesort.harness.sites import Site


def write_scripts(plan: Plan, site: Site, out: Path) -> list[Path]:
    root = out / "dry-run"
    shutil.rmtree(root, ignore_errors=True)
    folders = [root / f"{number:04}-{job.name}" for number, job in enumerate(plan.jobs, 1)]
    for job, folder in zip(plan.jobs, folders, strict=True):
        job.write(folder)
    session = Session(Order(site=site, folders=folders), root / "reframe", dry_run=True)
    try:
        session.wait()
    finally:
        session.stop()
    scripts = [folder / SCRIPT for folder in folders]
    if not all(script.exists() for script in scripts):
        raise TidesortError(session.trouble())
    for build in session.folder.glob("stage/*/*/*/Build*/rfm_build.sh"):
        lines = ["#!/bin/bash", f"cd {shlex.quote(str(build.parent))} && ./{build.name}", ""]
        (root / "build.sh").write_text("\n".join(lines))
    return scripts
