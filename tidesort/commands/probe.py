"""`tidesort probe`."""

from pathlib import Path
from typing import Annotated

import typer

from tidesort.errors import InputError, TidesortError
from tidesort.harness import direct, faults, options
from tidesort.harness.folders import writing
from tidesort.harness.plans import Planner
from tidesort.harness.sites import load_site
from tidesort.harness.terminal import describe, say
from tidesort.records import PROBES, Record
from tidesort.results import SWEEP


def command(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(PROBES)}.")],
    ranks: Annotated[str, typer.Option(metavar="P", help="How many ranks; at least 2.")] = "2",
    backend: Annotated[str | None, typer.Option(help="mpi or shmem.", show_default="both")] = None,
    repeats: Annotated[str, typer.Option(help="Batches; the median counts.")] = "7",
    ranks_per_node: Annotated[str | None, typer.Option(show_default="fill each node")] = None,
    site: options.SiteName = None,
    simulate: options.Simulate = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add the records, and draw them.")
    ] = None,
    inject: Annotated[str | None, typer.Option(help="payload spoils the data.")] = None,
    as_json: options.Json = False,
) -> None:
    """Measure the network with one probe, in MPI and OpenSHMEM side by side."""
    where = load_site(options.site_name(site, simulate) or "local")
    sweep = options.sweep_from_flags(
        probes=[name],
        backends=[backend] if backend else ["mpi"] if where.simulate else ["mpi", "shmem"],
        ranks=[options.ranks(ranks)],
        ranks_per_node=ranks_per_node and [ranks_per_node],
        repeats=repeats,
    )
    points = sweep.points(where)
    planner = Planner(sweep, where, faults.parse_fault(inject))
    if planner.fault and (obstacle := faults.obstacle(planner.fault, points[0])):
        raise InputError(f"cannot inject {planner.fault} into {points[0].label()}: {obstacle}")
    if out:
        with writing(out):  # A folder that cannot be written is refused before the measuring.
            if (out / SWEEP).exists():
                raise InputError(f"{out} holds a sweep. Change --out")
    records = [direct.launch_one(planner, planner.trial(point)) for point in points]
    for record in records:
        say(describe(record))
        if as_json:
            print(record.line())
    if out:
        with writing(out) as folder:
            folder.append(records)
    if any(record.status in ("wrong", "failed") for record in records):
        raise TidesortError(f"the {name} probe failed")
    if all(record.status == "skipped" for record in records):
        raise TidesortError("every point was skipped, so nothing was measured")
    if out or not as_json:
        _show(records, out, as_json)


def _show(records: list[Record], out: Path | None, as_json: bool) -> None:
    # Here, so that --json starts without pandas.
    from tidesort.document.blocks import Chart, Table
    from tidesort.document.files import save
    from tidesort.document.terminal import print_table
    from tidesort.sections.network import probes

    for block in probes(records, in_full=True).blocks:
        if isinstance(block, Table) and not as_json:
            print_table(block)
        if isinstance(block, Chart) and out:
            try:
                say(f"Drew {save(block, out)[0]} (and .pdf)")
            except OSError as error:
                raise InputError(
                    f"cannot write in {out}: {error.strerror}. Change --out"
                ) from error
