"""One launch of `tidesort bench`, as a user would start it."""

import subprocess
import sys

from tidesort.library.errors import TidesortError
from tidesort.schema.records import Record


def bench(*flags: object) -> Record:
    command = [sys.executable, "-m", "tidesort", "bench", "--json", *map(str, flags)]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode:
        raise TidesortError(f"this failed: {' '.join(command[2:])}")
    return Record.model_validate_json(done.stdout)
