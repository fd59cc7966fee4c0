"""`tidesort accept`: does a run meet its limits, on every node?"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.proposal import MARGIN, proposed_rules
from tidesort.cli import options
from tidesort.cli.hostfiles import BadHosts, NodesFile, write_host_files
from tidesort.cli.output import publish, require_new, say, write
from tidesort.library.errors import TidesortError
from tidesort.report.formats.markdown import markdown as as_markdown
from tidesort.report.verdicts.acceptance import acceptance_document
from tidesort.report.verdicts.statement import statement
from tidesort.schema.limits import Limits, limits_text, read_limits
from tidesort.schema.results import RECORDS
from tidesort.schema.runs import read_run


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="The results folder to judge.")],
    limits: options.Limits = None,
    write_limits: Annotated[
        Path | None, Option(metavar="FILE", help="Write a limits file from this run's times.")
    ] = None,
    margin: Annotated[
        str,
        Option(metavar="PERCENT", help="The written limits allow runs this much slower."),
    ] = f"{MARGIN:.0%}",
    junit: options.JUnit = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Also write an acceptance document to sign.")
    ] = None,
    as_json: options.Json = False,
    strict: Annotated[bool, Option("--strict", help="Also fail if any point was skipped.")] = False,
    bad_hosts: BadHosts = None,
    nodes_file: NodesFile = None,
) -> None:
    """Judge one run, and name the nodes that are faulty, slow or untested."""
    slack = options.share("--margin", margin)
    require_new(write_limits)
    run, rules = read_run(folder), read_limits(limits) if limits else Limits()
    acceptance = accept(run, rules, strict)
    document = acceptance_document(acceptance)
    publish(document, junit, None, as_json)
    if markdown:
        files = {"Records": folder / RECORDS if folder.is_dir() else folder}
        files |= {"Limits": limits} if limits else {}
        write(markdown, as_markdown(statement(run, rules, files, acceptance, document)))
    write_host_files(run, acceptance, bad_hosts, nodes_file)
    if write_limits:
        if acceptance.exit_status:
            raise TidesortError(f"{write_limits} is not written, since this run is not a good one.")
        proposed = proposed_rules([*acceptance.measures, *acceptance.probes], slack)
        write(write_limits, limits_text(proposed, slack))
        (say if as_json else print)(f"Wrote {write_limits}")
    raise Exit(acceptance.exit_status)
