"""`tidesort run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tidesort.cli import options, sweeping
from tidesort.cli.output import say
from tidesort.harness.launch import images, nodes
from tidesort.harness.launch.dryruns import write_scripts
from tidesort.harness.preparation import manifest_for, planner_for, whole_plan
from tidesort.harness.processes import Detached
from tidesort.library.errors import InputError, TidesortError
from tidesort.report.formats.terminal import terminal
from tidesort.report.sections.plan import budget_warnings, plan_blocks
from tidesort.schema import folders, results
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Point
from tidesort.schema.sweeps import SubSweep, load_sweep
from tidesort.schema.wording import plural

# A run that is estimated above this many node-hours needs a budget. A screen's cost follows from
# the size of the machine, so it may instead take this much of each node.
UNASKED_NODE_HOURS = 100
UNASKED_SCREEN_HOURS = 2 / 60


def command(
    sweep: options.SweepName = None,
    site: options.SiteName = None,
    simulate: options.Simulate = None,
    builder: options.Builder = None,
    image: options.Image = None,
    image_launcher: options.ImageLauncher = None,
    out: options.Out = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Write the job scripts, and submit nothing.")
    ] = False,
    resume: Annotated[
        bool, Option("--resume", help="Finish the run in --out, or else the latest under results/.")
    ] = False,
    detach: Annotated[
        bool, Option("--detach", help="Go on in the background, even after you log out.")
    ] = False,
    budget: options.Budget = None,
    account: options.Account = None,
    launches: options.Launches = None,
    duration: options.Duration = None,
    backends: options.Backends = None,
    max_ranks: options.MaxRanks = None,
    timeout: options.Timeout = None,
    trace: options.Trace = False,
    inject: options.Inject = None,
    as_json: options.Json = False,
    report: Annotated[bool, Option(help="Write the report at the end.")] = True,
) -> None:
    """Run a sweep, verify every result, and store the records in a folder."""
    site = options.site_name(site, simulate)
    if resume and not out:
        out = _latest_folder(sweep)
    stored = Manifest.read(out) if out and resume and (out / results.SWEEP).exists() else None
    what = stored.sweep if stored and not sweep else load_sweep(sweep or "local")
    if stored:
        # Flags of the first run hold until they are given again.
        held = stored.sweep.model_dump(include={"budget", "launches", "duration"})
        what = options.with_flags(what, **held)
    flags = {"budget": budget, "launches": launches, "timeout": timeout, "trace": trace or None}
    what = options.with_flags(what, duration=options.duration(duration), **flags)
    where = options.chosen_site(site, account, stored.site if stored else None)
    where = options.with_builder(where, builder, image, image_launcher)
    fault = options.fault(inject) or (stored.inject if stored else None)
    planner = planner_for(what, where, fault)
    points = stored.points if stored and not sweep else planner.points()
    points = options.selected(points, backends, max_ranks)
    if stored:
        points = [p for p in points if not _stays(p)] + [p for p in stored.points if _stays(p)]
    manifest = manifest_for(planner, points, stored.hosts if stored else None)
    if stored:
        _check_same(stored, manifest)
        manifest.cuts = manifest.cuts_from(stored) or None
    elif resume and not sweep:
        raise InputError(f"{out} holds no run to resume. Name the sweep to start one")

    if detach and (dry_run or as_json):
        raise InputError("--detach cannot go with --dry-run or --json. Leave one of them out")

    names_nodes = dry_run and where.nodelist and not what.screen
    blocked = nodes.unavailable(where).blocked if names_nodes else []
    plan = whole_plan(planner, manifest, blocked)
    screened = 0 if what.duration else len(manifest.hosts or ())
    unasked = max(UNASKED_NODE_HOURS, UNASKED_SCREEN_HOURS * screened)
    if not dry_run and what.budget is None and plan.node_hours > unasked:
        raise InputError(
            f"this sweep would use about {plan.node_hours:,.0f} node-hours, and a run above "
            f"{unasked:,.0f} needs a budget. See its jobs with tidesort plan, and then add "
            "--budget with the node-hours that it may use"
        )
    out = out or options.new_folder(what.name)
    detached = Detached() if detach else None
    with folders.writing(out) as folder:
        if dry_run:
            say(terminal(*plan_blocks(planner.listing(plan), where.name)))
            if not plan.jobs:
                raise TidesortError("every point was set aside, so there is no script to write")
            scripts = write_scripts(plan, where, folder.path)
            say(f"Wrote {len(scripts)} job scripts under {out / 'dry-run'}")
            return
        if not stored:
            folder.require_empty()
        size = plural(len(manifest.points), "point")
        say(f"Sweep {what.name} on {where.name}: {size}, into {out}")
        if not stored:
            listing = planner.listing(plan)
            for line in (*listing.adjustments, *budget_warnings(listing)):
                say(line)
        run = sweeping.run_sweep(planner, manifest, folder, as_json, detached=detached)
        if advice := images.advice(where, [m.reason for m in manifest.missing or () if m.at_start]):
            say(advice)
        measured = any(r.is_timing or r.samples or r.soaked for r in run.records)
        if report and measured and not run.in_state("missing"):
            from tidesort.cli.report import report_on  # Here, so that a run starts without pandas.

            report_on(out, as_json)
    sweeping.summarise(manifest, run, out, site)


def _latest_folder(sweep: str | None) -> Path:
    stem = options.folder_stem(load_sweep(sweep).name) if sweep else "*"
    found = list(options.RESULTS.glob(f"{stem}-*/{results.SWEEP}"))
    if not found:
        raise InputError(f"no run to resume under {options.RESULTS}/. Name its folder with --out")
    return max(found, key=lambda file: file.stat().st_mtime).parent


def _stays(point: Point) -> bool:
    """A stored run's links and soak stay as they were fitted to the nodes and flags of that day."""
    return point.per_node or bool(point.soak)


def _check_same(stored: Manifest, asked: Manifest) -> None:
    lists = {*SubSweep.model_fields, "groups"}
    soaks = (run.sweep.duration and run.sweep.model_dump(include=lists) for run in (stored, asked))
    for name, before, now in (
        ("another soak" if stored.sweep.duration else "no duration", *soaks),
        ("other points", *({p for p in run.points if not p.per_node} for run in (stored, asked))),
        (f"the site {stored.site.name!r}", stored.site.name, asked.site.name),
        ("another builder", stored.site.made_by, asked.site.made_by),
        ("another image", stored.site.image.file, asked.site.image.file),
        ("another --inject", stored.inject, asked.inject),
    ):
        if before != now:
            raise InputError(
                f"cannot resume with these arguments, since the run in this folder has {name}. "
                "To finish it, give only --resume and --out. For a new run, change --out"
            )
