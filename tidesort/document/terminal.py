"""Blocks in a terminal."""

import sys

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from tidesort.document.blocks import Table

PROSE_WIDTH = 32


def print_table(table: Table) -> None:
    """Print a table at its full width: a number that is cut or folded cannot be read."""
    prose = table.labels == len(table.header)
    grid = rich.table.Table(
        box=rich.box.HORIZONTALS if prose else rich.box.SIMPLE_HEAD,
        pad_edge=False,
        padding=(0, 1) if prose else 0,
        show_edge=False,
        show_lines=prose,
    )
    for index, name in enumerate(table.header):
        grid.add_column(
            Text(name),
            justify="left" if index < table.labels else "right",
            max_width=PROSE_WIDTH if prose else None,
            overflow="fold",
        )
    for row in table.rows:
        grid.add_row(*map(Text, row))
    print(table.caption)
    Console(width=sys.maxsize, force_jupyter=False, force_terminal=sys.stdout.isatty()).print(grid)
    print()
