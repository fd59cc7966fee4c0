"""Blocks as files: charts as PNG and PDF, tables as Markdown, CSV and LaTeX."""

from pathlib import Path

from tidesort.report.blocks import Block, Chart, Table
from tidesort.report.formats.latex import latex
from tidesort.report.formats.markdown import markdown
from tidesort.report.formats.spreadsheet import spreadsheet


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
