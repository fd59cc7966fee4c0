"""The steps behind `make reference`, `make simulated` and `make experiments`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from tidesort.cli import run_app
from tidesort.library.errors import InputError
from tidesort.schema.results import write_records
from tools.data.experiments import EXPERIMENTS
from tools.data.reference import store

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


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
            write_records(Path(folder), EXPERIMENTS[name](Path(folder)))
            reference(Path(folder), data / name)


if __name__ == "__main__":
    run_app(app)
