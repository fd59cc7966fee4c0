"""`tidesort plan`."""

import json
from typing import Annotated

from typer import Argument, Option

from tidesort.cli import options
from tidesort.harness.preparation import manifest_for, planner_for, whole_plan
from tidesort.library.errors import TidesortError
from tidesort.report.formats.terminal import terminal
from tidesort.report.sections.plan import plan_blocks
from tidesort.schema.sweeps import load_sweep


def command(
    sweep: Annotated[
        str | None, Argument(metavar="SWEEP", help="A sweep, as for tidesort run.")
    ] = None,
    site: options.SiteName = None,
    machine: Annotated[
        str | None,
        Option(
            "--machine",
            metavar="MACHINE",
            help="Estimate the times for this machine.",
            show_default="the site's",
        ),
    ] = None,
    budget: options.Budget = None,
    launches: options.Launches = None,
    duration: options.Duration = None,
    backends: options.Backends = None,
    max_ranks: options.MaxRanks = None,
    as_json: options.Json = False,
) -> None:
    """List a sweep's jobs and their cost in node-hours, without running them."""
    flags = {"budget": budget, "launches": launches, "duration": options.duration(duration)}
    what = options.with_flags(load_sweep(sweep or "local"), **flags)
    where = options.chosen_site(site)
    planner = planner_for(what, where.model_copy(update={"machine": machine or where.machine}))
    points = options.selected(planner.points(), backends, max_ranks)
    plan = planner.listing(whole_plan(planner, manifest_for(planner, points)))
    if as_json:
        print(json.dumps(plan.model_dump(exclude_none=True)))
    else:
        print(terminal(*plan_blocks(plan, where.name)))
    if not plan.jobs:
        raise TidesortError(
            "every point was set aside, so a run would check nothing. The reasons are above"
        )
