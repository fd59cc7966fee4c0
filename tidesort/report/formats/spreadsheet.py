"""Tables and data frames as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from pathlib import Path

import pandas as pd

from tidesort.report.blocks import Table


def spreadsheet(table: Table) -> str:
    text = io.StringIO()
    rows = ([_inert(cell) for cell in row] for row in (table.header, *table.rows))
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def save_frame(frame: pd.DataFrame, file: Path) -> None:
    """A data frame as CSV, with its text safe to open in a spreadsheet."""
    words = frame.select_dtypes(exclude=["number", "bool"]).columns
    safe = {name: frame[name].map(lambda v: _inert(str(v)), na_action="ignore") for name in words}
    frame.assign(**safe).to_csv(file, index=False, lineterminator="\n")


def _inert(cell: str) -> str:
    """Spreadsheets run a cell that starts like a formula; an apostrophe keeps it text."""
    formula = re.match(r"[\t\r]|\s*[=+@-]", cell) and not re.fullmatch(r"[+-][\d.,]*%?", cell)
    return f"'{cell}" if formula else cell
