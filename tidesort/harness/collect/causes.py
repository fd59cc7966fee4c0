"""Finds the messages in a failed launch's log that give the cause.

A launcher's last lines are mostly advice, or reports of the ranks that it then ended.
"""

import re
from collections.abc import Iterator

_MOST_MESSAGES, _MOST_CHARACTERS = 3, 400
# Open MPI frames a message with dashes, and Hydra with equals signs. MPICH prints a stack of calls.
_MESSAGE = re.compile(
    r"^-{20,}\n(?P<framed>(?:(?!-{20}).*\n)+)-{20,}$"
    r"|^={20,}\n(?P<boxed>(?:= .*\n)+)"
    r"|^(?P<stack>.*error stack:\n(?:\w+\(\d+\)\.* *:.*\n)+)"
    r"|^.+",
    re.MULTILINE,
)
_DETAIL = re.compile(r"\s|[\w ]+: ")  # How a paragraph of Open MPI's with values begins.
_HARMLESS = re.compile(r"(?i:\bwarn(ing)?\b)|^Type '|^\[.*\] mca:")
_AFTERMATH = re.compile(
    r"Primary job +terminated|detected that one or more processes exited|MPI_ABORT was invoked"
    r"|more process(es)? ha(s|ve) sent help|orte_base_help_aggregate|does not know how to route"
    r"|\*\*\* (Process received|End of error)|^\[\S+\] \[ *\d+\] |^\[\S+\] (Signal code|Failing at)"
    r"|tasks? [\d,-]+: (Exited with|Killed|Terminated)|Terminating (job step|StepId)"
    r"|Job step aborted|\*\*\* (STEP|JOB) .* CANCELLED AT \S+ \*\*\*|^Terminated$"
    r"|^\[(mpiexec|proxy).*(returned error|error (parsing|waiting)|unable to parse|assert \()"
    r"|terminated badly|KILLED BY SIGNAL: (9|15) |This typically refers to|Please see the FAQ"
    r"|initiated application termination|Application \S+ (exit codes|resources)"
    r"|rank \d+ (exited with code|died from signal (9|15)\b)|application called MPI_Abort"
)
# From the most specific sign of a cause to the least.
_SIGNS = (
    r"PBS: job killed|DUE TO|[Oo]ut [Oo]f [Mm]emory|oom[-_]kill|OOM kill|^tidesort: ",
    r"not found|No such file|error while loading|GLIBC_|Permission denied|^ssh: |Host key verif",
    r"not enough slots|(exited on|died from|exit) signal|Segmentation fault|Bus error|Aborted"
    r"|Killed|Illegal instruction|BAD TERMINATION|what\(\):",
    r"(?i:error|fatal|failed|unable to)|^\[(mpiexec|proxy)|^(aprun|apsched): ",
)


def causes(log: str) -> str:
    """The few messages that best explain a failure, in the log's order and on one line."""
    ranks: dict[str, int] = {}
    seen = set()
    for text, framed in _messages(log):
        # Every rank may say the same, but for its numbers.
        if (pattern := re.sub(r"\d+", "", text)) not in seen:
            seen.add(pattern)
            ranks[text] = _rank(text, framed)
    plain, aftermath, harmless = (
        [text for text, rank in ranks.items() if rank == len(_SIGNS) + extra] for extra in range(3)
    )
    signed = sorted((text for text in ranks if ranks[text] < len(_SIGNS)), key=ranks.__getitem__)
    chosen = signed[:_MOST_MESSAGES] or plain[-1:] + aftermath[:1] or harmless[-1:]
    return " | ".join(text[:_MOST_CHARACTERS] for text in ranks if text in chosen)


def _rank(text: str, framed: bool) -> int:
    if _AFTERMATH.search(text):
        return len(_SIGNS) + 1
    if _HARMLESS.search(text):
        return len(_SIGNS) + 2
    signs = (rank for rank, sign in enumerate(_SIGNS) if re.search(sign, text))
    return next(signs, len(_SIGNS) - 1 if framed else len(_SIGNS))


def _messages(log: str) -> Iterator[tuple[str, bool]]:
    """Each on one line, and whether it is one of Open MPI's framed ones."""
    for found in _MESSAGE.finditer(log):
        text = found[0]
        if found["framed"]:
            first, *rest = found["framed"].strip().split("\n\n")
            text = " ".join([first, *filter(_DETAIL.match, rest)])
        elif found["boxed"]:
            text = re.sub(r"(?m)^=( +(CLEANING UP|YOU CAN IGNORE).*)?", "", found["boxed"])
        elif found["stack"]:
            first, *_, last = found["stack"].splitlines()
            text = f"{first} {last}"
        if re.search(r"\w", text) and not text.startswith("tidesort-"):
            yield " ".join(text.split()), bool(found["framed"])
