"""What a notebook needs: the study to work on, and a way to show and keep each result."""

import os
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from IPython.display import publish_display_data

from tidesort.analysis.study import Study
from tidesort.document.blocks import Block, Chart, Section, Table
from tidesort.document.files import markdown, markdown_text, save
from tidesort.document.terminal import print_table

RESULTS_VARIABLE = "TIDESORT_RESULTS"
FIGURES_VARIABLE = "TIDESORT_FIGURES"
_SHOWN_PIXELS = 860


def load_study() -> Study:
    """The stored data, and the results folder that `TIDESORT_RESULTS` names, if any."""
    results = os.environ.get(RESULTS_VARIABLE)
    return Study.load(Path(results) if results else None)


def show(item: Section | Block) -> None:
    """Display a section or a block, and save it where `TIDESORT_FIGURES` says, if anywhere."""
    if isinstance(item, Section):
        if not item:
            print(f"{item.title}: there are no runs to show.")
        for block in item.blocks:
            show(block)
        return
    if isinstance(item, Chart):
        _display({"image/png": item.render("png")}, {"image/png": {"width": _SHOWN_PIXELS}})
        _display({"text/markdown": markdown_text(item.caption)})
    elif isinstance(item, Table):
        with redirect_stdout(StringIO()) as plain:
            print_table(item)
        _display({"text/markdown": markdown(item), "text/plain": plain.getvalue()})
    else:
        _display({"text/markdown": markdown_text(item.text)})
    if (folder := os.environ.get(FIGURES_VARIABLE)) and (files := save(item, Path(folder))):
        print(f"Wrote {files[0]} (and {', '.join(file.suffix for file in files[1:])})")


def _display(forms: dict[str, object], metadata: dict[str, object] | None = None) -> None:
    publish_display_data(forms, metadata)  # type: ignore[no-untyped-call]
