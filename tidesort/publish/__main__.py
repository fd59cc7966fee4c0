"""The steps behind `make figures`, `make paper` and `make reference`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from tidesort.analysis.study import Study
from tidesort.errors import InputError, TidesortError
from tidesort.publish.experiments import EXPERIMENTS, conduct
from tidesort.publish.figures import run_notebook
from tidesort.publish.paper import build_paper
from tidesort.publish.reference import store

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


@app.command()
def reference(results: Path, folder: Path, times: bool = True) -> None:
    """Store a run's records as reference data."""
    print(f"Wrote {store(results, folder, times=times)}")


@app.command()
def experiments(names: list[str], data: Path = Path("data/reference")) -> None:
    """Run experiments on slow ranks and links, and store their records."""
    if unknown := set(names) - set(EXPERIMENTS):
        raise InputError(f"no experiment {min(unknown)!r}. Choose from {', '.join(EXPERIMENTS)}")
    for name in names:
        with TemporaryDirectory() as folder:
            conduct(name, Path(folder))
            print(f"Wrote {store(Path(folder), data / name)}")


if __name__ == "__main__":
    try:
        app()
    except (TidesortError, OSError) as error:
        print(f"tidesort: {error}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 2))
