"""`tidesort bench`."""

from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from tidesort.errors import InputError, TidesortError
from tidesort.harness import direct, faults, images, options
from tidesort.harness.folders import writing
from tidesort.harness.plans import Planner
from tidesort.harness.sites import load_site
from tidesort.harness.terminal import describe, say
from tidesort.records import BACKENDS, INPUTS, PHASES, Record
from tidesort.results import RECORDS


def command(
    backend: Annotated[str, typer.Option(help=f"One of {', '.join(BACKENDS)}.")] = "mpi",
    ranks: Annotated[str, typer.Option(metavar="P", help="How many ranks.")] = "2",
    items: Annotated[str, typer.Option(metavar="N", help="Items a rank, as 100K or 1e7.")] = "1M",
    input_: Annotated[
        str, typer.Option("--input", help=f"One of {', '.join(INPUTS)}.")
    ] = "uniform",
    item_bytes: Annotated[int | None, typer.Option(show_default="the key's")] = None,
    key_bytes: Annotated[int, typer.Option(help="8 to 256, in steps of 8.")] = 8,
    repeats: Annotated[
        str | None,
        typer.Option(
            help="Sorts in all; the first is the cold one.", show_default="5; simulated, 1"
        ),
    ] = None,
    seed: Annotated[str, typer.Option(help="The input depends on this and the rank.")] = "1",
    levels: Annotated[str, typer.Option(help="auto, or 1 to 8.")] = "auto",
    threads: Annotated[str, typer.Option(help="Threads a rank, for the local work.")] = "1",
    ranks_per_node: Annotated[str | None, typer.Option(show_default="fill each node")] = None,
    binding: Annotated[str | None, typer.Option(help="cores or none.")] = None,
    site: options.SiteName = None,
    simulate: options.Simulate = None,
    builder: options.Builder = None,
    image: options.Image = None,
    image_launcher: options.ImageLauncher = None,
    timeout: options.Timeout = None,
    save_data: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep raw items.")] = None,
    message_sizes: Annotated[bool, typer.Option("--message-sizes", help="For paper.")] = False,
    balance: Annotated[bool, typer.Option("--balance", help="Size shares by speed.")] = False,
    trace: options.Trace = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For --trace.")] = None,
    inject: options.Inject = None,
    as_json: options.Json = False,
) -> None:
    """Time and verify one point, in one launch on this machine."""
    sweep = options.sweep_from_flags(
        backends=[backend],
        ranks=[options.ranks(ranks)],
        items=[items],
        inputs=[input_],
        shapes=[f"{key_bytes if item_bytes is None else item_bytes}/{key_bytes}"],
        seeds=[seed],
        levels=[levels],
        threads=[threads],
        ranks_per_node=ranks_per_node and [ranks_per_node],
        binding=binding and [binding],
        repeats=repeats,
        timeout=timeout,
        message_sizes=message_sizes,
        balance=balance,
    )
    where = load_site(options.site_name(site, simulate) or "local")
    where = options.equipped(where, builder, image, image_launcher)
    (point,) = sweep.points(where)
    options.require_tuned_backend(sweep)
    if out and not trace:
        raise InputError("--out needs --trace")
    if message_sizes and point.backend != "paper":
        raise InputError("--message-sizes needs --backend paper")
    fault = faults.parse_fault(inject)
    if fault and (obstacle := faults.obstacle(fault, point)):
        raise InputError(f"cannot inject {fault} into {point.label()}: {obstacle}")
    planner = Planner(sweep, where, fault)
    trial = planner.trial(point, 1 if where.simulate and not repeats else sweep.repeats)
    trial.save_data = _prepared("--save-data", save_data) if save_data else None
    if trace:
        out = out or options.new_folder("trace")
        if (out / RECORDS).exists():
            raise InputError(f"{out} already holds records. Change --out")
        trial.trace = f"{_prepared('--out', out)}/trace.jsonl"
    record = direct.launch_one(planner, trial)
    if faults.was_harmless(record):
        raise InputError(f"{point.label()}: {record.reason}")
    if as_json:
        print(record.line())
    if record.status != "verified":
        said = " ".join(describe(record).split())
        raise TidesortError(f"{said}\n{images.advice(where, [record])}".strip())
    if not as_json:
        _print_table(record)
    if record.trace:
        _show_trace(record, Path(record.trace))


def _show_trace(record: Record, file: Path) -> None:
    # Here, so that other launches start without matplotlib.
    from tidesort.document.files import save
    from tidesort.sections.traces import Traced
    from tidesort.traces.perfetto import write_perfetto

    with writing(file.parent) as folder:
        folder.append([record.model_copy(update={"trace": file.name})])
    traced = Traced(record, file)
    write_perfetto(traced.trace, perfetto := file.with_name("perfetto.json"))
    figure = save(replace(traced.chart(), name="timeline"), file.parent)[0]
    say(f"{traced.finding().text}\nWrote {perfetto}\nDrew {figure} (and .pdf)")


def _prepared(flag: str, folder: Path) -> str:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{flag}: cannot make {folder}: {error.strerror}") from error
    return str(folder.absolute())


def _print_table(record: Record) -> None:
    print(describe(record))
    print(f"\n{'ms, ' + record.origin:<14}{'cold':>12}{f'median of {len(record.total_s)}':>16}")
    timed = [phase for phase in PHASES if phase in record.phases_s]
    rows = [(phase, record.first_phases_s.get(phase), record.phases_s[phase]) for phase in timed]
    for name, cold, warm in [*rows, ("total", record.first_s, record.total_s)]:
        print(f"{name:<14}{(cold or 0) * 1e3:>12,.3f}{median(warm) * 1e3:>16,.3f}")
    print("\nOn the busiest rank: " + ", ".join(f"{k} {n:,}" for k, n in record.counts.items()))
