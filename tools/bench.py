"""One launch of `tidesort bench`, as a user would start it: today's, or the last release's."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from tidesort.library import resources
from tidesort.library.errors import TidesortError
from tidesort.schema.records import Record
from tools.release import RELEASES, unpack


def bench(*flags: object, released: bool = False) -> Record:
    command = [sys.executable, "-m", "tidesort", "bench", "--json", *map(str, flags)]
    # Python takes the package from the working folder, and that package builds its own backends.
    folder = _release() if released else None
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", cwd=folder)
    if done.returncode:
        raise TidesortError(f"this failed: {' '.join(command[2:])}")
    return Record.model_validate_json(done.stdout)


@cache
def _release() -> Path:
    return unpack(RELEASES[-1], resources.ROOT / "build" / "released" / RELEASES[-1][:7])
