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
    limits: Annotated[Path | None, Option(metavar="FILE", help="Limits to meet, in YAML.")] = None,
    write_limits: Annotated[
        Path | None, Option(metavar="FILE", help="Write new limits from this run.")
    ] = None,
    margin: Annotated[
        str, Option(metavar="SHARE", help="How much slower the written limits allow.")
    ] = f"{MARGIN:.0%}",
    junit: options.JUnit = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a document to sign, in Markdown.")
    ] = None,
    as_json: options.JsonVerdict = False,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if it ran only in part.")] = False,
    bad_hosts: BadHosts = None,
    nodes_file: NodesFile = None,
) -> None:
    """Judge one run against limits, and list the hosts that are bad or were never tested."""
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
