"""The released notebooks run unchanged."""

import runpy

from support.records import sweep, write


def test_the_notebooks_draw_their_figures_from_a_readers_results(release, tmp_path, monkeypatch):
    results = write(tmp_path / "results", sweep(["mpi"], items=[1000]))
    monkeypatch.setenv("TIDESORT_RESULTS", str(results))
    monkeypatch.setenv("TIDESORT_FIGURES", str(tmp_path))
    notebooks = sorted((release / "analysis").glob("*.py"))
    assert len(notebooks) == 8
    for notebook in notebooks:
        runpy.run_path(notebook)
    tables = {"table1", "table1-beside", "claims", "model-errors", "groups", "balance"}
    assert tables <= {file.stem for file in tmp_path.glob("*.md")}
    charts = {"figure1", "figure2", "figure3", "figure1-measured-local-mpi", "weak-scaling"}
    assert charts <= {file.stem for file in tmp_path.glob("*.png")}
