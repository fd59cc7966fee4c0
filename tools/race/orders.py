"""Orders and real keys beside the plain sorts that they stand in for, from Python."""

import json
import sys
from typing import Annotated

import typer

from tidesort.cli import run_app
from tidesort.report.blocks import Table
from tidesort.report.formats.markdown import markdown
from tidesort.schema.wording import count
from tools.race.entries import launch_on

# Ranks, and items per rank.
SIZES = ((2, 10**6), (32, 500_000))
# What is compared, the two works of `order_works`, and the most that their ratio may be.
RATIOS = (
    ("Seven 8-byte arrays by one order, over 56-byte records", "seven arrays", "records", 2),
    ("A kept order on one array, over sorting it with its key", "apply", "sort with its key", 0.5),
    ("int32 and float32 fields, over an 8-byte key", "int32, float32", "8-byte key", 1.3),
    ("uint64 and float64 fields, over a 16-byte key", "uint64, float64", "16-byte key", 1.3),
    ("Descending, over ascending", "descending", "8-byte key", 1.3),
    ("An order with together, over the plain order", "together", "order of halos", 1.3),
    ("An order with weights, over the plain order", "weights", "order", 1.3),
)
PERMUTE_BYTES = 32


def column(ranks: int, items: int, rounds: int, cpu: bool = False) -> list[str]:
    """One launch: a cell for each ratio, and one for the memory."""
    arguments = (items, rounds, "cpu" if cpu else "wall")
    printed = launch_on(ranks, items, sys.executable, "-m", "tools.race.order_works", *arguments)
    found = json.loads(printed)
    cells = []
    for _, *names, most in RATIOS:
        top, bottom = (found["seconds"][name] * 1e3 for name in names)
        cells.append(
            _judged(f"{top / bottom:.2f} ({top:,.0f} / {bottom:,.0f})", top / bottom, most)
        )
    added = found["permute_bytes"]
    return [*cells, _judged(f"{added:.1f}", added, PERMUTE_BYTES)]


def _judged(cell: str, value: float, most: float) -> str:
    return cell if value <= most else f"{cell}, missed"


def main(
    rounds: Annotated[int, typer.Option(min=1, help="Timed rounds of all the works.")] = 5,
    cpu: Annotated[bool, typer.Option(help="Add up CPU time, if the machine is busy.")] = False,
) -> None:
    """Run it on a quiet machine."""
    labels = [*(ratio[0] for ratio in RATIOS), "Bytes per item that permute of float32 adds"]
    targets = [f"{most:g}" for most in (*(ratio[-1] for ratio in RATIOS), PERMUTE_BYTES)]
    columns = [column(ranks, items, rounds, cpu) for ranks, items in SIZES]
    header = ["", "at most", *(f"{ranks} ranks of {count(items)}" for ranks, items in SIZES)]
    caption = f"Measured: medians of {rounds} rounds, with ms of {'CPU' if cpu else 'wall'} time."
    rows = [list(row) for row in zip(labels, targets, *columns, strict=True)]
    print(markdown(Table("race-order", caption, header, rows, len(header))))


if __name__ == "__main__":
    run_app(lambda: typer.run(main))
