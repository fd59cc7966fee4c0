"""`--bad-hosts` and `--nodes-file`, which `accept` and `check` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tidesort.analysis.verdicts.acceptance import Acceptance
from tidesort.analysis.verdicts.nodes import node_rows
from tidesort.cli.output import say, write
from tidesort.library.errors import InputError
from tidesort.report.formats.nodes import NODE_FORMATS
from tidesort.schema.hostlists import fold
from tidesort.schema.runs import Run

_SUFFIXES = ".csv, .json or .prom"


def _with_a_format(file: Path | None) -> Path | None:
    if file and file.suffix.lower() not in NODE_FORMATS:
        raise InputError(f"--nodes-file {file} has no known format. End its name in {_SUFFIXES}")
    return file


BadHosts = Annotated[
    Path | None, Option(metavar="FILE", help="Write the bad hosts as a Slurm host list.")
]
NodesFile = Annotated[
    Path | None,
    Option(
        metavar="FILE", callback=_with_a_format, help=f"Write a row for each node, as {_SUFFIXES}."
    ),
]


def write_host_files(
    run: Run, acceptance: Acceptance, bad_hosts: Path | None, nodes_file: Path | None
) -> None:
    if bad_hosts:
        write(bad_hosts, f"{fold(acceptance.bad_hosts)}\n".lstrip())
    if nodes_file:
        if not (rows := node_rows(run, acceptance)):
            say(f"The records name no host, so {nodes_file} has no row.")
        elif len(rows) < (most := max((record.nodes or 0 for record in run.records), default=0)):
            say(f"{nodes_file} lacks nodes: the records name only {len(rows):,} of {most:,}.")
        write(nodes_file, NODE_FORMATS[nodes_file.suffix.lower()](rows))
