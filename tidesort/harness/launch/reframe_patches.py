"""Fixes the two places where ReFrame 4.10 makes a stage folder's path absolute, and leaves it
unquoted. No choice of relative names avoids them.
"""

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
    lines = _pbs_preamble(scheduler, job)
    if not job.name.startswith("rfm_tidesort-"):
        return list(lines)
    # ReFrame also cuts the name to 15 characters, and a job is looked for by its name.
    rest = [line for line in lines if not line.startswith(("#PBS -N ", "cd "))]
    return [f"#PBS -N {job.name}", *rest, f"cd {shlex.quote(job.workdir)}"]


def keep_paths_whole() -> None:
    osext.run_command_async = _start_whole
    PbsJobScheduler.emit_preamble = _pbs_preamble_quoted
