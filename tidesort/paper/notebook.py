"""What a notebook needs: the study to work on, and a way to show and keep each result."""

import os
from pathlib import Path

from IPython.display import publish_display_data

from tidesort.paper.study import Study
from tidesort.report.blocks import Block, Chart, Section, Table
from tidesort.report.formats.files import save
from tidesort.report.formats.markdown import markdown
from tidesort.report.formats.terminal import terminal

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
    plain = {"text/plain": terminal(item) + "\n\n"} if isinstance(item, Table) else {}
    _display({"text/markdown": markdown(item), **plain})
    if (folder := os.environ.get(FIGURES_VARIABLE)) and (files := save(item, Path(folder))):
        print(f"Wrote {files[0]} (and {', '.join(file.suffix for file in files[1:])})")


def _display(forms: dict[str, object], metadata: dict[str, object] | None = None) -> None:
    publish_display_data(forms, metadata)  # type: ignore[no-untyped-call]
