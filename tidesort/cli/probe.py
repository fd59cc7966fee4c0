"""`tidesort probe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tidesort.cli import options
from tidesort.cli.output import say, writing_to
from tidesort.harness import direct
from tidesort.harness.plan import injection
from tidesort.harness.preparation import planner_for
from tidesort.library.errors import InputError, TidesortError
from tidesort.report.blocks import Chart, Table, Text
from tidesort.report.formats.terminal import terminal
from tidesort.report.runs import describe
from tidesort.schema.catalogue import PROBES
from tidesort.schema.folders import writing
from tidesort.schema.records import Record
from tidesort.schema.results import SWEEP
from tidesort.schema.runs import BAD, Run


def command(
    name: Annotated[str, Argument(metavar="NAME", help=f"What to measure: {', '.join(PROBES)}.")],
    ranks: Annotated[
        str | None, Option(metavar="N", help="The number of ranks.", show_default="2")
    ] = None,
    backend: Annotated[
        str | None, Option(metavar="mpi|shmem", help="Measure only this one.")
    ] = None,
    repeats: Annotated[
        str, Option(metavar="N", help="Take the median of this many measurements.")
    ] = "7",
    ranks_per_node: options.RanksPerNode = None,
    site: options.SiteName = None,
    simulate: options.Simulate = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the results here.")] = None,
    inject: Annotated[
        str | None, Option(metavar="payload", help="Corrupt the data, to see it caught.")
    ] = None,
    as_json: options.Json = False,
    nodes: Annotated[
        str | None,
        Option(
            metavar="N",
            help="The number of nodes, instead of --ranks.",
            show_default="all, for links",
        ),
    ] = None,
    link_ranks: Annotated[
        str, Option(metavar="N", help="Ranks per node for links. Use one per NIC.")
    ] = "1",
) -> None:
    """Measure one property of the network, with MPI and OpenSHMEM."""
    where = options.chosen_site(options.site_name(site, simulate))
    if not ranks and not nodes:
        ranks, nodes = (None, "max") if name.lower() == "links" else ("2", None)
    sweep = options.sweep_from_flags(
        probes=[name],
        backends=[backend] if backend else ["mpi"] if where.simulate else ["mpi", "shmem"],
        ranks=ranks and [options.ranks(ranks)],
        nodes=nodes and [nodes],
        ranks_per_node=ranks_per_node and [ranks_per_node],
        repeats=repeats,
        link_ranks=link_ranks,
    )
    planner = planner_for(sweep, where, options.fault(inject))
    points = planner.points()
    injection.require_a_target(planner.fault, points)
    if out:
        with writing(out):  # A folder that cannot be written is refused before the measuring.
            if (out / SWEEP).exists():
                raise InputError(f"{out} holds a sweep. Change --out")
    records = [direct.launch_one(planner, planner.trial(point), say) for point in points]
    for record in records:
        say(describe(record))
        if as_json:
            print(record.line())
    if out:
        with writing(out) as folder:
            folder.append(records)
    run = Run(records)
    if run.in_state(*BAD):
        raise TidesortError(f"the {name} probe failed")
    if not run.in_state("verified"):
        raise TidesortError(
            "every point was skipped, so nothing was measured. The reasons are above"
        )
    if out or not as_json:
        _show(records, out, as_json)


def _show(records: list[Record], out: Path | None, as_json: bool) -> None:
    # Here, so that --json starts without pandas.
    from tidesort.report.formats.files import save
    from tidesort.report.sections.links import links
    from tidesort.report.sections.network import probes

    of_links = links(records, in_full=True).blocks
    for block in of_links or probes(records, in_full=True).blocks:
        if isinstance(block, Text) and of_links and not as_json:
            print(terminal(block), end="\n\n")
        if isinstance(block, Table) and not as_json:
            print(terminal(block), end="\n\n")
        if isinstance(block, Chart) and out:
            with writing_to(out):
                say(f"Drew {save(block, out)[0]} (and .pdf)")
