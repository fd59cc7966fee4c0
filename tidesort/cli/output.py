"""Where the commands' output goes: standard output, standard error and files."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tidesort.library.errors import InputError
from tidesort.report.formats.json import json
from tidesort.report.formats.junit import junit
from tidesort.report.formats.markdown import markdown
from tidesort.report.formats.terminal import terminal
from tidesort.schema.files import replacing

if TYPE_CHECKING:
    from tidesort.report.verdicts.document import VerdictDocument


def say(text: str) -> None:
    """For progress and advice, which stay out of standard output."""
    print(text, file=sys.stderr, flush=True)


@contextmanager
def writing_to(path: Path, fix: str = "Change --out") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. {fix}") from error


def write(file: Path, content: str) -> None:
    """Writes all of it or, as on a full disk, leaves what was there."""
    with writing_to(file, "Name another file"):
        file.parent.mkdir(parents=True, exist_ok=True)
        # A draft is new, and /dev/stdout keeps what was printed before.
        with replacing(file) as draft, draft.open("a", encoding="utf-8") as stream:
            stream.write(content)


def require_new(file: Path | None) -> None:
    if file and file.is_file():
        raise InputError(f"{file} exists already. Name a new file, or remove it.")


def publish(
    verdict: "VerdictDocument", junit_file: Path | None, markdown_file: Path | None, as_json: bool
) -> None:
    """The headline is printed last, where a terminal leaves it in view."""
    if as_json:
        print(json(verdict.data), flush=True)
    else:
        print(terminal(*verdict.short_tables(), *verdict.notes, verdict.headline), flush=True)
    if junit_file:
        write(junit_file, junit(f"tidesort.{verdict.command}", verdict.cases))
    if markdown_file:
        write(markdown_file, markdown(verdict.section()))
