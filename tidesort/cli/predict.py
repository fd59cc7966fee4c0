"""`tidesort predict`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tidesort.cli import options
from tidesort.cli.output import say, writing_to
from tidesort.harness.plan.planner import Planner
from tidesort.library.errors import InputError
from tidesort.model.predictions import TABLE_1, caveat_of, predict
from tidesort.report.formats.terminal import terminal
from tidesort.report.sections.point import predicted_blocks, with_interval
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.machines import load_machine
from tidesort.schema.results import RECORDS, read_records, write_records
from tidesort.schema.sites import Site
from tidesort.schema.wording import significant


def command(
    machine: Annotated[
        str,
        Option("--machine", metavar="MACHINE", help=f"The machine to model. {options.MACHINES}"),
    ],
    backend: Annotated[
        str | None,
        Option(
            metavar="NAME", help="The sort to model.", show_default="mpi for one size, else all"
        ),
    ] = None,
    ranks: Annotated[
        str | None, Option(metavar="N", help="The number of ranks.", show_default="as in the paper")
    ] = None,
    items: Annotated[
        str | None, Option(metavar="N", help="Items per rank.", show_default="as in the paper")
    ] = None,
    item_bytes: options.ItemBytes = None,
    key_bytes: options.KeyBytes = 8,
    levels: options.Levels = "auto",
    combine: options.Combine = "auto",
    threads: options.Threads = "1",
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the results here.")] = None,
    as_json: options.Json = False,
) -> None:
    """Predict a sort's time on a machine, from a model."""
    hardware = load_machine(machine)
    sweep = options.sweep_from_flags(
        backends=[backend] if backend else ["mpi"] if ranks and items else list(BACKENDS),
        ranks=[options.ranks(ranks)] if ranks else sorted({p.ranks for p in TABLE_1}),
        items=[items] if items else sorted({point.items_per_rank for point in TABLE_1}),
        shapes=[f"{key_bytes if item_bytes is None else item_bytes}/{key_bytes}"],
        levels=[levels],
        combine=[combine],
        threads=[threads],
    )
    options.require_tuned_backend(sweep)
    records = [predict(hardware, point) for point in Planner(sweep, Site()).points()]
    if (nodes := max(record.nodes or 1 for record in records)) > hardware.nodes.value:
        say(
            f"This takes up to {nodes:,} nodes, and {hardware.name} has {hardware.nodes.value:,}. "
            "The model assumes more of the same."
        )
    if out:
        from tidesort.cli.report import report_on  # Here, since only a report needs pandas.

        if (out / RECORDS).exists() and any(r.origin != "modelled" for r in read_records(out)):
            raise InputError(f"{out} holds records of real runs. Change --out")
        with writing_to(out):
            write_records(out, records)
        report_on(out, as_json)
    if as_json:
        print("\n".join(record.line() for record in records))
    elif len(records) == 1:
        print(terminal(*predicted_blocks(records[0])))
    elif not out:
        for record in records:
            ratio = record.over_wire
            wire = f", {significant(ratio)} times the wire's limit" if ratio else ""
            print(f"{record.label()}: {with_interval(record)}{wire}, modelled")
    if caveat := caveat_of(records):
        say(caveat)
