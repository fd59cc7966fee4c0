"""What a site asks of its scheduler outside its own fields: in ReFrame's access options, in
`scheduler_options`, and in sbatch's variables."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from tidesort.schema.sites import OwnReframe, Site

_REFRAME = "from reframe.frontend.cli import main; main()"
# The site's field, and the flags that set it. sbatch takes any prefix that is not ambiguous.
_SBATCH_FLAGS = {
    "partition": "--part[a-z]*[= ]|-p",
    "reservation": "--rese[a-z]*[= ]",
    "constraint": "--cons[a-z]*[= ]|-C",
    "nodelist": "--nodel[a-z]*[= ]|-w",
    "exclude": "--exclude[= ]|-x",
}


@cache
def partition_setting(own: OwnReframe, name: str) -> Any:
    """From the site's own ReFrame configuration. None if ReFrame cannot read that."""
    query = ["-C", own.config, "--system", own.system]
    query += [f"--show-config=systems/0/partitions/0/{name}"]
    done = subprocess.run([sys.executable, "-c", _REFRAME, *query], capture_output=True)
    value = re.search(rb"(?ms)^(\[$.*^\]|\[\]|\d+)$", done.stdout)
    return json.loads(value[0]) if value else None


def reframe_options(site: Site) -> list[str]:
    """The options that the site's own ReFrame puts before ours in each job."""
    return (partition_setting(site.reframe, "access") if site.reframe else None) or []


def sbatch_value(field: str, options: Iterable[str]) -> str | None:
    """The value that the last of these options gives to a site's field."""
    flag = rf"""(?:^|\s)(?:{_SBATCH_FLAGS[field]})\s*["']?([^\s"']+)"""
    return next(reversed(re.findall(flag, " ".join(options))), None)


def as_slurm_sees(site: Site) -> Site:
    """The site with the fields that choose its nodes as they reach Slurm, from all sources."""
    before, after = reframe_options(site), site.scheduler_options
    seen: dict[str, object] = {"scheduler_options": (*before, *after), "reframe": None}
    for field in ("partition", "reservation", "constraint"):
        theirs = sbatch_value(field, before)
        ours = sbatch_value(field, after) or getattr(site, field)
        if field == "constraint" and theirs and ours:
            ours = f"({theirs})&({ours})"  # As ReFrame joins them.
        seen[field] = os.environ.get(f"SBATCH_{field.upper()}") or ours or theirs
    excluded = [sbatch_value("exclude", before), site.exclude, sbatch_value("exclude", after)]
    seen["exclude"] = ",".join(filter(None, excluded)) or None
    seen["nodelist"] = site.nodelist or sbatch_value("nodelist", before)
    return site.model_copy(update=seen)
