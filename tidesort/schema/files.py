"""Writing a file so that no reader finds half of it, and a full disk leaves the old one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yields a draft to write, which then takes the place of `file` at once."""
    # A pipe or a device must stay one. Behind /dev/stdout, a file is still open for more output.
    is_stream = file.parent.resolve() in (Path("/dev"), Path("/dev/fd").resolve())
    if is_stream or (file.exists() and not file.is_file()):
        yield file
        return
    target = file.resolve()
    draft = target.with_name(f".{token_hex(8)}.part")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from error
    finally:
        draft.unlink(missing_ok=True)
