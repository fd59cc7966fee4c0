"""Following a guide in docs/ as its reader does.

A code block whose first line is a comment with a file's name, such as `# mine.yaml`, is saved as
that file. In a `console` block, a line that starts with `$ ` is a command, and the lines after it
are a part of its output. Other blocks, such as the installation, are not run.
"""

import os
import re
import subprocess
import sys
from difflib import get_close_matches
from pathlib import Path

from support.commands import OPEN_MPI

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|//|!) (\S+\.\w+)\n")


class Guide:
    """`before` goes in front of each command, to run it on another host."""

    def __init__(self, page, folder, before=(), environment=None):
        self.folder, self.before = folder, before
        self.environment = dict(environment or os.environ | OPEN_MPI)
        self.environment["PATH"] = f"{Path(sys.executable).parent}:{self.environment['PATH']}"
        self.steps = []
        self.stale = []
        for language, text in BLOCK.findall((ROOT / "docs" / page).read_text()):
            if name := FILE_NAME.match(text):
                (folder / name[1]).write_text(text)
            elif language == "console":
                self.steps += [step.splitlines() for step in re.split(r"(?m)^\$ ", text)[1:]]
        assert self.steps

    def link_checkout(self):
        """Makes the reader's folder look like a checkout, but one that has built nothing."""
        for entry in ROOT.iterdir():
            if entry.name not in ("build", "results", ".git"):
                (self.folder / entry.name).symlink_to(entry)

    def run(self, command, status=0):
        """Its output, which is also added to `transcript.txt`, from where the page is renewed."""
        done = subprocess.run(
            [*self.before, "bash", "-c", command],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=3600,
        )
        with (self.folder / "transcript.txt").open("a") as transcript:
            transcript.write(f"$ {command}\n{done.stdout}")
        assert done.returncode == status, f"$ {command}\n{done.stdout}"
        return done.stdout

    def follow(self, through, status=0):
        """Runs the commands up to the next one that holds `through`, and returns that one's output.

        That command must exit with `status`, and those before it with 0.
        """
        while through not in self.steps[0][0]:
            self._take_step()
        return self._take_step(status)

    def finish(self):
        """Runs the rest, and fails if the page shows a line that its command no longer prints."""
        while self.steps:
            self._take_step()
        assert not self.stale

    def _take_step(self, status=0):
        command, *shown = self.steps.pop(0)
        output = self.run(command, status)
        printed = [_wording(line) for line in output.splitlines()]
        self.stale += [
            (command, line)
            for line in shown
            if line.strip(" .") and not get_close_matches(_wording(line), printed, 1, 0.8)
        ]
        return output


def _wording(line):
    """What stays of a line from run to run. Units and phases may differ too, hence the cutoff."""
    return " ".join(re.sub(r"\d[\d.,]*", "0", line).split())
