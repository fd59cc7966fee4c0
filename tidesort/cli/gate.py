"""`tidesort gate`."""

from typing import Annotated

from typer import Argument

from tidesort.cli import options, sweeping
from tidesort.harness.preparation import manifest_for, planner_for
from tidesort.library.errors import InputError
from tidesort.schema import folders
from tidesort.schema.records import INPUTS
from tidesort.schema.sweeps import SubSweep, Sweep, parse_shape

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
        Argument(
            metavar="SHAPE...",
            help="Item and key size in bytes, such as 40/16.",
            show_default="six common shapes",
        ),
    ] = None,
    seed: options.Seed = "1",
    backends: options.Backends = None,
    site: options.SiteName = None,
    account: options.Account = None,
    out: options.Out = None,
    inject: options.Inject = None,
) -> None:
    """Verify the sort on your own item sizes, with every input, on 1 to 5 ranks."""
    shapes = shapes or SHAPES
    if len(shapes) > MOST_SHAPES:
        raise InputError(f"the gate takes up to {MOST_SHAPES} shapes. For more, write a sweep")
    groups = [_subsweep(shape) for shape in shapes]
    sweep = Sweep(name="gate", ranks=[*RANKS], inputs=[*INPUTS], groups=groups, repeats=1)
    sweep = options.with_flags(sweep, seeds=[options.count("--seed", seed)], backends=backends)
    planner = planner_for(sweep, options.chosen_site(site, account), options.fault(inject))
    manifest = manifest_for(planner)
    out = out or options.new_folder(sweep.name)
    with folders.writing(out) as folder:
        folder.require_empty()
        run = sweeping.run_sweep(planner, manifest, folder, quiet=True)
    sweeping.summarise(manifest, run, out, site)


def _subsweep(shape: str) -> SubSweep:
    try:
        item_bytes, _ = parse_shape(shape)
    except ValueError as error:
        raise InputError(str(error)) from error
    return SubSweep(
        shapes=[shape], items=[FEW_ITEMS, max(1, min(MOST_ITEMS, MOST_BYTES // item_bytes))]
    )
