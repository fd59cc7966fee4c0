"""The released versions, taken from git's history, so that they are tested and raced unchanged."""

import subprocess
from pathlib import Path

from tidesort.library import resources
from tidesort.library.errors import TidesortError

# The oldest comes first.
RELEASES = ["7d540713250df1ed391989137a0553257beb4291", "f4d34bd2a285a0579378e4710b8860c9c79015fa"]


def unpack(commit: str, folder: Path, *paths: str) -> Path:
    """Writes these paths of the commit, or all of it, into `folder`."""
    command = ["git", "archive", commit, *paths]
    archive = subprocess.run(command, cwd=resources.ROOT, capture_output=True)
    if archive.returncode:
        raise TidesortError(f"git's history lacks release {commit[:7]}; run git fetch --unshallow")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder
