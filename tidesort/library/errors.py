"""Errors that the command line prints without a traceback, and the binding's warnings."""

import sys
import traceback
import warnings
from itertools import takewhile
from pathlib import Path

__all__ = ["CastWarning", "InputError", "TidesortError"]


class TidesortError(Exception):
    """Something failed although the call was right, such as a build."""

    exit_status = 1


class InputError(TidesortError):
    """A call or an input file is wrong. The message names the cause and the fix."""

    exit_status = 2


class CastWarning(RuntimeWarning):
    """A cast to `out` lost values, or paired fields of different names."""


def warn(warning: Warning) -> None:
    """Names the line that called the binding, however deep inside it the warning arises."""
    files = (Path(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(sys._getframe()))
    inside = takewhile(lambda file: file.parent == Path(__file__).parent, files)
    warnings.warn(warning, stacklevel=1 + len(list(inside)))
