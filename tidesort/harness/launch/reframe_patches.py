"""Fixes what no setting of ReFrame 4.10 avoids: two places where it makes a stage folder's path
absolute and leaves it unquoted, and its search for a tag in the middle of a number.
"""

import shlex
from pathlib import Path
from typing import Any

from reframe.core.schedulers.pbs import PbsJobScheduler
from reframe.frontend import filters
from reframe.utility import osext

_start = osext.run_command_async
_pbs_preamble = PbsJobScheduler.emit_preamble
_have_tag = filters.have_tag


def _start_whole(command: Any, *args: Any, **options: Any) -> Any:
    is_script = isinstance(command, str) and Path(command).name in ("rfm_job.sh", "rfm_build.sh")
    return _start([command] if is_script and command[0] == "/" else command, *args, **options)


def _pbs_preamble_quoted(scheduler: Any, job: Any) -> list[str]:
    lines = _pbs_preamble(scheduler, job)
    if not job.name.startswith("rfm_tidesort-"):
        return list(lines)
    # ReFrame also cuts the name to 15 characters, and a job is looked for by its name.
    rest = [line for line in lines if not line.startswith(("#PBS -N ", "cd "))]
    return [f"#PBS -N {job.name}", *rest, f"cd {shlex.quote(job.workdir)}"]


def _have_tag_from_a_numbers_start(pattern: str) -> Any:
    """So `-t 2_nodes` does not select our `32_nodes`. Other suites' checks are selected as ever."""
    theirs = _have_tag(pattern)
    ours = theirs if pattern.startswith("(?") else _have_tag(rf"(?!(?<=[\d.])\d)(?:{pattern})")
    return lambda case: (ours if "tidesort" in case.check.tags else theirs)(case)


def apply() -> None:
    filters.have_tag = _have_tag_from_a_numbers_start
    osext.run_command_async = _start_whole
    PbsJobScheduler.emit_preamble = _pbs_preamble_quoted
