"""`tidesort calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tidesort.cli.output import require_new, say, write
from tidesort.model.calibration import calibrate
from tidesort.model.validation import median_error, unfitted
from tidesort.schema.machines import load_machine, machine_text
from tidesort.schema.runs import Run, read_run
from tidesort.schema.wording import plural


def command(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="Results folders from one machine.")
    ],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The machine file to write.", show_default="standard output"),
    ] = None,
    nodes: Annotated[
        int | None, Option(min=1, metavar="N", help="Nodes in the whole machine.")
    ] = None,
    cores: Annotated[int | None, Option(min=1, metavar="N", help="Cores per node.")] = None,
    like: Annotated[
        str, Option(metavar="MACHINE", help="Take unmeasured values from this machine.")
    ] = "lumi",
) -> None:
    """Write a machine file for predict, from probes and small runs."""
    require_new(out)
    records = Run([record for folder in folders for record in read_run(folder).records]).records
    machine = calibrate(records, load_machine(like), nodes=nodes, cores=cores)
    if out:
        write(out, machine_text(machine))
        say(f"Wrote {out}")
    else:
        print(machine_text(machine), end="")
    if residuals := unfitted(records, machine):
        error = median_error(residuals)
        say(f"On {plural(len(residuals), 'point')}, the median error is {error:.0%}.")
    if all((record.nodes or 1) == 1 for record in records):
        say("No run left one node, so the network's costs are those of shared memory.")
