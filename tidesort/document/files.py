"""Blocks as files: charts as PNG and PDF, tables as Markdown, CSV and LaTeX."""

import csv
import io
import re
from pathlib import Path

import pandas as pd

from tidesort.document.blocks import Block, Chart, Table

_LATEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "\n": " ",
}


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
        file.write_bytes(content)
    return list(files)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<|$&]|\b_|_\b)", r"\\\1", text).replace("\n", " ")


def markdown(table: Table) -> str:
    rule = ["---" if index < table.labels else "---:" for index in range(len(table.header))]
    lines = [
        f"| {' | '.join(map(markdown_text, row))} |" for row in (table.header, rule, *table.rows)
    ]
    return "\n".join([markdown_text(table.caption), "", *lines, ""])


def spreadsheet(table: Table) -> str:
    text = io.StringIO()
    rows = ([_inert(cell) for cell in row] for row in (table.header, *table.rows))
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def latex(table: Table) -> str:
    """A `table` environment, which needs the booktabs package."""
    escapes = str.maketrans(_LATEX)
    header, *rows = (
        " & ".join(cell.translate(escapes) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    columns = "".join(_latex_column(table, index) for index in range(len(table.header)))
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{table.caption.translate(escapes)}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def save_frame(frame: pd.DataFrame, file: Path) -> None:
    """A data frame as CSV, with its text safe to open in a spreadsheet."""
    words = frame.select_dtypes(exclude=["number", "bool"]).columns
    safe = {name: frame[name].map(lambda v: _inert(str(v)), na_action="ignore") for name in words}
    frame.assign(**safe).to_csv(file, index=False, lineterminator="\n")


def _latex_column(table: Table, index: int) -> str:
    if any(len(row[index]) > 40 for row in table.rows):
        return rf"p{{{1 / len(table.header):.2f}\linewidth}}"
    return "l" if index < table.labels else "r"


def _inert(cell: str) -> str:
    """Spreadsheets run a cell that starts like a formula; an apostrophe keeps it text."""
    formula = re.match(r"[\t\r]|\s*[=+@-]", cell) and not re.fullmatch(r"[+-][\d.,]*%?", cell)
    return f"'{cell}" if formula else cell
