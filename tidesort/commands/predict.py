"""`tidesort predict`."""

from pathlib import Path
from typing import Annotated

import typer

from tidesort import results
from tidesort.errors import InputError
from tidesort.harness import options
from tidesort.harness.sites import Site
from tidesort.harness.terminal import say
from tidesort.machines import load_machine
from tidesort.model.predictions import TABLE_1, caveat_of, predict
from tidesort.records import BACKENDS, Record


def command(
    machine: Annotated[str, typer.Option("--machine", metavar="MACHINE", help=options.MACHINES)],
    backend: Annotated[
        str | None, typer.Option(help=f"One of {', '.join(BACKENDS)}.", show_default="mpi; or all")
    ] = None,
    ranks: Annotated[str | None, typer.Option(metavar="P", show_default="Table 1's")] = None,
    items: Annotated[str | None, typer.Option(metavar="N", show_default="Table 1's")] = None,
    item_bytes: Annotated[int | None, typer.Option(show_default="the key's")] = None,
    key_bytes: int = 8,
    levels: Annotated[str, typer.Option(help="auto, or 1 to 8.")] = "auto",
    threads: Annotated[str, typer.Option(help="Threads a rank.")] = "1",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the records, and draw them.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Model a sort on a machine. Without --ranks and --items, model the paper's Table 1."""
    hardware = load_machine(machine)
    sweep = options.sweep_from_flags(
        backends=[backend] if backend else ["mpi"] if ranks and items else BACKENDS,
        ranks=[options.ranks(ranks)] if ranks else sorted({p.ranks for p in TABLE_1}),
        items=[items] if items else sorted({point.items_per_rank for point in TABLE_1}),
        shapes=[f"{key_bytes if item_bytes is None else item_bytes}/{key_bytes}"],
        levels=[levels],
        threads=[threads],
    )
    options.require_tuned_backend(sweep)
    records = [predict(hardware, point) for point in sweep.points(Site())]
    if (nodes := max(record.nodes or 1 for record in records)) > hardware.nodes.value:
        say(
            f"This takes up to {nodes:,} nodes, and {hardware.name} has {hardware.nodes.value:,}. "
            "The model assumes more of the same."
        )
    if out:
        _keep(records, out, as_json)
    if as_json:
        print("\n".join(record.line() for record in records))
    elif len(records) == 1:
        _print_phases(records[0])
    elif not out:
        for record in records:
            print(f"{record.label()}: {_span(record, 'total', record.total_s[0])}, modelled")
    if caveat := caveat_of(records):
        say(caveat)


def _span(record: Record, name: str, seconds: float) -> str:
    low, high = (record.model_extra or {})["interval_s"][name]
    return f"{seconds:.3g} s ({low:.3g} to {high:.3g})"


def _print_phases(record: Record) -> None:
    extra = record.model_extra or {}
    print(f"{record.label()}, modelled on {record.machine}\n")
    for name, (seconds,) in [*record.phases_s.items(), ("total", record.total_s)]:
        print(f"{name:<12}{_span(record, name, seconds)}")
    print("\nOn the busiest rank: " + ", ".join(f"{k} {n:,}" for k, n in record.counts.items()))
    if extra.get("groups", 1) > 1:
        print(
            "Over {groups} groups: speedup {speedup:.3g}, efficiency {efficiency:.3g}".format(
                **extra
            )
        )


def _keep(records: list[Record], out: Path, as_json: bool) -> None:
    from tidesort.commands import report  # Here, so that a prediction starts without pandas.

    file = out / results.RECORDS
    if file.exists() and any(old.origin != "modelled" for old in results.read_records(file)):
        raise InputError(f"{out} holds records of real runs. Change --out")
    try:
        out.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(record.line() + "\n" for record in records), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write in {out}: {error.strerror}. Change --out") from error
    report.after_run(out, as_json)
