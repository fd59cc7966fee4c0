"""Blocks in a terminal."""

import sys

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from tidesort.document.blocks import Table


def print_table(table: Table) -> None:
    """Print a table at its full width: a number that is cut or folded cannot be read."""
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=0)
    for index, name in enumerate(table.header):
        grid.add_column(Text(name), justify="left" if index < table.labels else "right")
    for row in table.rows:
        grid.add_row(*map(Text, row))
    print(table.caption)
    Console(width=sys.maxsize).print(grid)
    print()
