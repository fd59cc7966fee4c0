"""`tidesort gate`."""

from typing import Annotated

import typer

from tidesort.errors import InputError
from tidesort.harness import faults, folders, options, terminal
from tidesort.harness.folders import Manifest
from tidesort.harness.sites import load_site
from tidesort.harness.sweeps import Group, Sweep, parse_shape
from tidesort.records import INPUTS

# The shapes that simulation codes sort today.
SHAPES = ["8/8", "16/8", "24/8", "40/16", "40/24", "408/8"]
RANKS = [1, 2, 3, 5]
# Each shape gets a few items, for the small-input paths, and as many as fit these bounds.
FEW_ITEMS = 3
MOST_ITEMS = 5003
MOST_BYTES = 2**19
MOST_SHAPES = 32


def command(
    shapes: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SHAPE]...", help="Item bytes/key bytes, like 40/16."),
    ] = None,
    seed: Annotated[str, typer.Option(help="Another seed gives other inputs.")] = "1",
    backends: options.Backends = None,
    site: options.SiteName = None,
    account: options.Account = None,
    out: options.Out = None,
    inject: options.Inject = None,
) -> None:
    """Verify the sort on your own record shapes, with every input, in under a minute."""
    shapes = shapes or SHAPES
    if len(shapes) > MOST_SHAPES:
        raise InputError(f"the gate takes up to {MOST_SHAPES} shapes. For more, write a sweep")
    groups = [_group(shape) for shape in shapes]
    sweep = Sweep(name="gate", ranks=[*RANKS], inputs=[*INPUTS], groups=groups, repeats=1)
    sweep = options.amended(sweep, seeds=[options.count("--seed", seed)], backends=backends)
    where = load_site(site or "local").charging(account)
    fault = faults.parse_fault(inject)
    manifest = Manifest(sweep=sweep, site=where, inject=fault, points=sweep.points(where))
    manifest.require_a_point_for_the_fault()
    out = out or options.new_folder(sweep.name)
    with folders.writing(out) as folder:
        folder.require_empty()
        outcomes = terminal.conduct(manifest, folder, quiet=True)
    terminal.conclude(manifest, outcomes, out, site)


def _group(shape: str) -> Group:
    try:
        item_bytes, _ = parse_shape(shape)
    except ValueError as error:
        raise InputError(str(error)) from error
    return Group(
        shapes=[shape], items=[FEW_ITEMS, max(1, min(MOST_ITEMS, MOST_BYTES // item_bytes))]
    )
