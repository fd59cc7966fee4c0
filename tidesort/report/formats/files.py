"""Blocks as files: charts as PNG and PDF, tables as Markdown, CSV and LaTeX."""

import csv
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

from tidesort.report.blocks import Block, Chart, Table
from tidesort.report.formats.latex import latex
from tidesort.report.formats.markdown import markdown
from tidesort.schema.files import replacing

if TYPE_CHECKING:
    import pandas as pd


def save(block: Block, folder: Path) -> list[Path]:
    """Write a chart or a table into `folder`, and return its files. Text has none."""
    if isinstance(block, Chart):
        forms = {"png": block.render("png"), "pdf": block.render("pdf")}
    elif isinstance(block, Table):
        texts = {"md": markdown(block), "csv": spreadsheet(block), "tex": latex(block)}
        forms = {suffix: text.encode() for suffix, text in texts.items()}
    else:
        return []
    folder.mkdir(parents=True, exist_ok=True)
    files = {folder / f"{block.name}.{suffix}": content for suffix, content in forms.items()}
    for file, content in files.items():
        with replacing(file) as draft:
            draft.write_bytes(content)
    return list(files)


def spreadsheet(table: Table) -> str:
    text = io.StringIO()
    rows = ([inert(cell) for cell in row] for row in (table.header, *table.rows))
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def save_frame(frame: "pd.DataFrame", file: Path) -> None:
    """A data frame as CSV, with its text safe to open in a spreadsheet."""
    words = frame.select_dtypes(exclude=["number", "bool"]).columns
    safe = {name: frame[name].map(lambda v: inert(str(v)), na_action="ignore") for name in words}
    with replacing(file) as draft:
        frame.assign(**safe).to_csv(draft, index=False, lineterminator="\n")


def inert(cell: str) -> str:
    """Spreadsheets run a cell that starts like a formula; an apostrophe keeps it text."""
    formula = re.match(r"[\t\r]|\s*[=+@-]", cell) and not re.fullmatch(r"[+-][\d.,]*%?", cell)
    return f"'{cell}" if formula else cell
