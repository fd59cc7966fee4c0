"""`tidesort bench`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from tidesort.cli import options
from tidesort.cli.output import say, writing_to
from tidesort.harness import direct
from tidesort.harness.plan import injection
from tidesort.harness.preparation import planner_for
from tidesort.library.errors import InputError, TidesortError
from tidesort.report.formats.terminal import terminal
from tidesort.report.runs import describe
from tidesort.report.sections.point import events_table, timed_blocks
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.folders import writing
from tidesort.schema.records import INPUTS, Record
from tidesort.schema.results import RECORDS


def command(
    backend: Annotated[
        str, Option(metavar="NAME", help=f"The sort to run: {', '.join(BACKENDS)}.")
    ] = "mpi",
    ranks: Annotated[str, Option(metavar="N", help="The number of ranks.")] = "2",
    items: Annotated[str, Option(metavar="N", help="Items per rank, such as 100K.")] = "1M",
    input_: Annotated[
        str, Option("--input", metavar="NAME", help=f"The kind of keys: {', '.join(INPUTS)}.")
    ] = "uniform",
    item_bytes: options.ItemBytes = None,
    key_bytes: options.KeyBytes = 8,
    repeats: Annotated[
        str | None,
        Option(
            metavar="N",
            help="How often to sort. The first sort is timed separately.",
            show_default="5, or 1 if simulated",
        ),
    ] = None,
    seed: options.Seed = "1",
    levels: options.Levels = "auto",
    combine: options.Combine = "auto",
    threads: options.Threads = "1",
    ranks_per_node: options.RanksPerNode = None,
    binding: Annotated[
        str | None, Option(metavar="cores|none", help="Whether to pin ranks to cores.")
    ] = None,
    site: options.SiteName = None,
    simulate: options.Simulate = None,
    builder: options.Builder = None,
    image: options.Image = None,
    image_launcher: options.ImageLauncher = None,
    timeout: options.Timeout = None,
    save_data: Annotated[
        Path | None, Option(metavar="DIR", help="Save each rank's input and output as raw bytes.")
    ] = None,
    message_sizes: Annotated[
        bool, Option("--message-sizes", help="Record the sizes of the paper backend's messages.")
    ] = False,
    balance: Annotated[
        bool, Option("--balance", help="Give faster ranks more of the items.")
    ] = False,
    checked: Annotated[
        bool, Option("--checked", help="Check the data at every step, to locate corruption.")
    ] = False,
    trace: options.Trace = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where --trace writes.")] = None,
    inject: options.Inject = None,
    as_json: options.Json = False,
) -> None:
    """Time and verify one sort, without a queue."""
    sweep = options.sweep_from_flags(
        backends=[backend],
        ranks=[options.ranks(ranks)],
        items=[items],
        inputs=[input_],
        shapes=[f"{key_bytes if item_bytes is None else item_bytes}/{key_bytes}"],
        seeds=[seed],
        levels=[levels],
        combine=[combine],
        threads=[threads],
        ranks_per_node=ranks_per_node and [ranks_per_node],
        binding=binding and [binding],
        repeats=repeats,
        timeout=timeout,
        message_sizes=message_sizes,
        balance=balance,
        checked=checked,
    )
    where = options.chosen_site(options.site_name(site, simulate))
    where = options.with_builder(where, builder, image, image_launcher)
    planner = planner_for(sweep, where, options.fault(inject))
    (point,) = planner.points()
    options.require_tuned_backend(sweep)
    if out and not trace:
        raise InputError("--out needs --trace. To keep a results folder, use tidesort run")
    if message_sizes and not BACKENDS[point.backend].counts_message_sizes:
        raise InputError("--message-sizes needs --backend paper")
    injection.require_a_target(planner.fault, [point])
    trial = planner.trial(point, 1 if where.simulate and not repeats else sweep.repeats)
    trial.save_data = _prepared("--save-data", save_data) if save_data else None
    if trace:
        out = out or options.new_folder("trace")
        if (out / RECORDS).exists():
            raise InputError(f"{out} already holds records. Change --out")
        trial.trace = f"{_prepared('--out', out)}/trace.jsonl"
    record = direct.launch_one(planner, trial, say)
    if injection.was_harmless(record):
        raise InputError(f"{point.label()}: {record.reason}")
    if as_json:
        print(record.line())
    if record.corruption and not as_json:
        print(terminal(events_table(record.corruption)))
    if record.status != "verified":
        raise TidesortError(" ".join(describe(record).split()))
    if not as_json:
        print(terminal(*timed_blocks(record)))
    if record.trace:
        _show_trace(record, Path(record.trace))


def _show_trace(record: Record, file: Path) -> None:
    # Here, so that other launches start without matplotlib.
    from tidesort.report.formats.files import save
    from tidesort.report.formats.perfetto import write_perfetto
    from tidesort.report.sections.traces import Traced

    with writing(file.parent) as folder:
        folder.append([record.model_copy(update={"trace": file.name})])
    traced = Traced(record, file)
    write_perfetto(traced.trace, perfetto := file.with_name("perfetto.json"))
    figure = save(replace(traced.chart(), name="timeline"), file.parent)[0]
    say(f"{traced.finding().text}\nWrote {perfetto}\nDrew {figure} (and .pdf)")


def _prepared(flag: str, folder: Path) -> str:
    with writing_to(folder, f"Change {flag}"):
        folder.mkdir(parents=True, exist_ok=True)
    return str(folder.absolute())
