"""Tables as LaTeX."""

from tidesort.report.blocks import Table

_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater"}
_ESCAPES = {c: f"\\text{name}{{}}" for c, name in _NAMED.items()} | {c: f"\\{c}" for c in "&%$#_{}"}
_ESCAPES |= {"|": r"\textbar{}", "[": "{[}", "\n": " "}


def latex(table: Table) -> str:
    """A `table` environment, which needs the booktabs package."""
    escapes = str.maketrans(_ESCAPES)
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


def _latex_column(table: Table, index: int) -> str:
    if any(len(row[index]) > 40 for row in table.rows):
        return rf"p{{{1 / len(table.header):.2f}\linewidth}}"
    return "l" if index < table.labels else "r"
