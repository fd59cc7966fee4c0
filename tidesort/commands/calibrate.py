"""`tidesort calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from tidesort.analysis.wording import plural
from tidesort.errors import InputError
from tidesort.harness.terminal import say
from tidesort.machines import load_machine, machine_text
from tidesort.model.calibration import calibrate
from tidesort.model.evidence import median_error, unfitted
from tidesort.results import read_records


def command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Probes and runs of one machine.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file; by default, standard output.")
    ] = None,
    nodes: Annotated[int | None, typer.Option(min=1, help="The whole machine's nodes.")] = None,
    cores: Annotated[int | None, typer.Option(min=1, help="The cores of one node.")] = None,
    like: Annotated[
        str, typer.Option(metavar="MACHINE", help="Supplies what the runs cannot show.")
    ] = "lumi",
) -> None:
    """Fit a machine file to probes and small runs."""
    records = [record for folder in folders for record in read_records(folder)]
    machine = calibrate(records, load_machine(like), nodes=nodes, cores=cores)
    if out:
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            with out.open("x", encoding="utf-8") as file:
                file.write(machine_text(machine))
        except OSError as error:
            raise InputError(f"cannot write {out}: {error.strerror}. Change --out") from error
        say(f"Wrote {out}")
    else:
        print(machine_text(machine), end="")
    if misses := unfitted(records, machine):
        say(f"On {plural(len(misses), 'point')}, the median error is {median_error(misses):.0%}.")
    if all((record.nodes or 1) == 1 for record in records):
        say("No run left one node, so the network's costs are those of shared memory.")
