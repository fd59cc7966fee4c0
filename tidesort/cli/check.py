"""`tidesort check`: are these nodes fit for a job?"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.cli import options
from tidesort.cli.hostfiles import BadHosts, NodesFile, write_host_files
from tidesort.cli.output import publish, say
from tidesort.harness import direct
from tidesort.harness.check import DURATION_S, MOST_DURATION_S, Check, site_around_us
from tidesort.harness.processes import stop_on_signals
from tidesort.library.errors import InputError
from tidesort.report.runs import describe
from tidesort.report.verdicts.acceptance import acceptance_document
from tidesort.schema import folders
from tidesort.schema.hostlists import some_hosts
from tidesort.schema.records import Record
from tidesort.schema.units import parse_duration
from tidesort.schema.wording import plural


def command(
    site: Annotated[
        str | None,
        Option(
            "--site",
            metavar="SITE",
            help="Use this site's modules and launcher.",
            show_default="those of this job",
        ),
    ] = None,
    duration: Annotated[
        str, Option(metavar="TIME", help="How long to soak, up to 1h.")
    ] = f"{DURATION_S}s",
    bad_hosts: BadHosts = None,
    nodes_file: NodesFile = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the results here.")] = None,
    inject: options.Inject = None,
    as_json: options.Json = False,
) -> None:
    """Test this allocation's nodes and links with a short soak.

    Outside an allocation, it tests this computer.
    """
    if (seconds := parse_duration(options.duration(duration))) > MOST_DURATION_S:
        raise InputError("--duration: a check takes at most 1h. For more, use tidesort run soak")
    where = options.chosen_site(site) if site else site_around_us()
    check = Check(options.with_builder(where, None), seconds, options.fault(inject))
    stop_on_signals()
    place = nullcontext(out) if out else direct.scratch_folder(check.planner)
    with place as path, folders.writing(Path(path)) as folder:
        folder.require_empty()
        say(f"Checking {plural(len(check.hosts), 'node')}: {some_hosts(check.hosts)}")
        run = check.run(folder, _tell_if_bad)
    acceptance = accept(run, strict=True)
    publish(acceptance_document(acceptance), None, None, as_json)
    write_host_files(run, acceptance, bad_hosts, nodes_file)
    raise Exit(acceptance.exit_status)


def _tell_if_bad(record: Record) -> None:
    if record.status != "verified":
        say(describe(record))
