"""Errors that the command line prints without a traceback."""


class TidesortError(Exception):
    """Something failed although the call was right, such as a build."""

    exit_status = 1


class InputError(TidesortError):
    """A call or an input file is wrong. The message names the cause and the fix."""

    exit_status = 2
