"""A site's software: loading it in a shell, and building the driver with it."""

import shlex
from pathlib import Path

from tidesort.library.builds import Variant, build
from tidesort.library.errors import TidesortError
from tidesort.schema.sites import Software

_FAILURE = "failure.txt"


def shell_lines(software: Software) -> list[str]:
    """The lines that load it. Only `setup` is shell code: all else stays text."""
    lines = [f"module load {shlex.quote(module)} || exit" for module in software.modules]
    if lines:
        lines.insert(0, "type module >/dev/null 2>&1 || . /etc/profile")
    lines += [f"export {name}={shlex.quote(text)}" for name, text in software.environment.items()]
    return [*lines, *software.setup]


def build_with_cmake(software: Software) -> Path:
    tools = (software.compiler, software.mpi_compiler, software.shmem_compiler)
    return build(Variant(*tools, software.cmake_options, tuple(shell_lines(software))))


def link_build(software: Software, link: Path, optional: bool) -> None:
    """Links to the build. If an optional one fails, the link is a folder that holds the cause."""
    link.unlink(missing_ok=True)
    try:
        link.symlink_to(build_with_cmake(software))
    except TidesortError as error:
        if not optional:
            raise
        link.mkdir()
        (link / _FAILURE).write_text(" ".join(str(error).split())[:600], encoding="utf-8")


def failure(link: Path) -> str | None:
    """Why an optional build failed, in one line."""
    file = link / _FAILURE
    return file.read_text("utf-8") if file.exists() else None
