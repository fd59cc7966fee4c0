"""Blocks as text for a terminal."""

import sys

import rich.box
import rich.table
import rich.text
from rich.console import Console

from tidesort.report.blocks import Block, Chart, Table, one_line

PROSE_WIDTH = 32


def terminal(*blocks: Block) -> str:
    """A chart has no text form. An empty line follows each table, unless it is the last block."""
    parts = (
        f"{_table(block.filled())}\n" if isinstance(block, Table) else one_line(block.text)
        for block in blocks
        if not isinstance(block, Chart)
    )
    return "\n".join(parts).rstrip()


def _table(table: Table) -> str:
    """At its full width, since a number that is cut or folded cannot be read."""
    box = rich.box.HORIZONTALS if table.prose else None
    grid = rich.table.Table(box=box, pad_edge=False, show_edge=False, show_lines=True)
    for index, name in enumerate(table.header):
        grid.add_column(
            rich.text.Text(one_line(name)),
            justify="left" if index < table.labels else "right",
            max_width=PROSE_WIDTH if table.prose else None,
            overflow="fold",
        )
    for row in table.rows:
        grid.add_row(*(rich.text.Text(one_line(cell)) for cell in row))
    console = Console(width=sys.maxsize, force_jupyter=False)
    lines = ("".join(part.text for part in line) for line in console.render_lines(grid, pad=False))
    return "\n".join(filter(None, [one_line(table.caption), *map(str.rstrip, lines)]))
