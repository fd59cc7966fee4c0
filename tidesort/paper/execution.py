"""Running the notebooks without a browser."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import jupytext
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from traitlets.config import Config

from tidesort.library.errors import TidesortError
from tidesort.paper.notebook import FIGURES_VARIABLE, RESULTS_VARIABLE


def run_notebook(source: Path, results: Path | None, out: Path) -> str:
    """Run a Jupytext source, keep it with its output in `out/notebooks`, and return its text."""
    notebook = jupytext.read(source)
    variables = {
        RESULTS_VARIABLE: str(results.absolute()) if results else "",
        FIGURES_VARIABLE: str(out),
    }
    # Sockets in a private folder, since other users of a login node can reach any TCP port.
    with TemporaryDirectory() as sockets:
        config = Config({"KernelManager": {"transport": "ipc", "ip": f"{sockets}/kernel"}})
        client = NotebookClient(notebook, kernel_name="python3", record_timing=False, config=config)
        try:
            client.execute(env=os.environ | variables)
        except CellExecutionError as error:
            raise TidesortError(f"{source} failed: {error}") from error
    (out / "notebooks").mkdir(parents=True, exist_ok=True)
    jupytext.write(notebook, out / "notebooks" / f"{source.stem}.ipynb")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs)
