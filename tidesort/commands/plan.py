"""`tidesort plan`."""

import json
from typing import Annotated

import typer

from tidesort.errors import TidesortError
from tidesort.harness import options
from tidesort.harness.plans import Planner
from tidesort.harness.plantable import plan_json, plan_text
from tidesort.harness.sites import load_site
from tidesort.harness.sweeps import load_sweep


def command(
    sweep: options.SweepName = None,
    site: options.SiteName = None,
    machine: Annotated[
        str | None,
        typer.Option("--machine", metavar="MACHINE", help=f"To estimate on. {options.MACHINES}"),
    ] = None,
    budget: options.Budget = None,
    launches: options.Launches = None,
    backends: options.Backends = None,
    max_ranks: options.MaxRanks = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the plan as JSON.")] = False,
) -> None:
    """List a sweep's jobs and their cost, and launch nothing."""
    what = options.amended(load_sweep(sweep or "local"), budget=budget, launches=launches)
    where = load_site(site or "local")
    planner = Planner(what, where.model_copy(update={"machine": machine or where.machine}))
    points = options.selected(what.points(planner.site), backends, max_ranks)
    plan = planner.plan(planner.every_request(points), what.budget)
    print(json.dumps(plan_json(plan, planner)) if as_json else plan_text(plan, planner))
    if not plan.jobs:
        raise TidesortError("every point was set aside, so a run would check nothing")
