"""How the controller's process takes signals, and how it leaves its terminal."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from types import FrameType


def stop_on_signals() -> None:
    """Makes a `kill` or a lost terminal end our jobs as Ctrl-C does. `nohup` still holds."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def _leave(number: int, frame: FrameType | None) -> None:
    """As a host shuts down. The jobs go on."""
    sys.exit(128 + number)


class Detached:
    """Making one forks. Only the child returns: the parent waits for `let_go`, and exits.

    Until then the child writes to the parent's terminal, so an early error is seen there.
    """

    def __init__(self) -> None:
        sys.stdout.flush()
        waiting, self._pipe = os.pipe()
        if child := os.fork():
            os.close(self._pipe)
            signal.signal(signal.SIGINT, lambda number, _: os.kill(child, number))
            os._exit(0 if os.read(waiting, 1) else _exit_status(child))
        os.close(waiting)
        os.setsid()
        signal.signal(signal.SIGTERM, _leave)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        self.is_held = True

    def let_go(self, log: Path) -> None:
        sys.stdout.flush()
        with Path(os.devnull).open("rb") as nothing, log.open("ab") as file:
            for source, descriptor in ((nothing, 0), (file, 1), (file, 2)):
                os.dup2(source.fileno(), descriptor)
        with suppress(BrokenPipeError):
            os.write(self._pipe, b".")
        os.close(self._pipe)
        self.is_held = False


def _exit_status(child: int) -> int:
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status if status >= 0 else 128 - status
