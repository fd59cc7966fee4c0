"""The commands behind `make figures` and `make paper`."""

import sys
from pathlib import Path

import typer

from tidesort.library.errors import TidesortError
from tidesort.paper.execution import run_notebook
from tidesort.paper.pdf import build_paper
from tidesort.paper.study import Study

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def figures(notebooks: list[Path], out: Path = Path("build/figures"), results: str = "") -> None:
    """Run notebooks, and save their tables and figures."""
    own = Path(results) if results else None
    Study.load(own)  # A bad folder is refused here, and not in a notebook's traceback.
    for notebook in notebooks:
        print(f"== {notebook}\n{run_notebook(notebook, own, out)}", flush=True)


@app.command()
def paper(sources: Path, out: Path, results: str = "") -> None:
    """Typeset the report."""
    build_paper(Study.load(Path(results) if results else None), sources, out)
    print(f"Wrote {out}")


if __name__ == "__main__":
    try:
        app()
    except (TidesortError, OSError) as error:
        print(f"tidesort: {error}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 2))
