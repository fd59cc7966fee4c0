"""Fixes the two places where ReFrame 4.10 leaves a stage folder's path unquoted."""

import shlex
from pathlib import Path
from typing import Any

from reframe.core.schedulers.pbs import PbsJobScheduler
from reframe.utility import osext

_start = osext.run_command_async
_pbs_preamble = PbsJobScheduler.emit_preamble


def _start_whole(command: Any, *args: Any, **options: Any) -> Any:
    is_script = isinstance(command, str) and Path(command).name in ("rfm_job.sh", "rfm_build.sh")
    return _start([command] if is_script and command[0] == "/" else command, *args, **options)


def _pbs_preamble_quoted(scheduler: Any, job: Any) -> list[str]:
    bare, quoted = f"cd {job.workdir}", f"cd {shlex.quote(job.workdir)}"
    return [quoted if line == bare else line for line in _pbs_preamble(scheduler, job)]


def keep_paths_whole() -> None:
    osext.run_command_async = _start_whole
    PbsJobScheduler.emit_preamble = _pbs_preamble_quoted
