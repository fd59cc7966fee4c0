"""The notebooks and the PDF, built as `make figures` and `make paper` build them."""

import re
import shutil
import subprocess

import pytest
from support.records import record, sweep, write

from tidesort.library import resources
from tidesort.paper.pdf import build_paper, paper_sections
from tidesort.paper.study import Study
from tidesort.report.plots.bluewaters import figure1
from tidesort.report.tables.timings import table1

PAPER = resources.ROOT / "paper"


def make(*arguments):
    command = ["make", "-o", "venv", *arguments]
    done = subprocess.run(command, cwd=resources.ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.long
def test_the_notebooks_draw_a_partial_sweep_beside_blue_waters(tmp_path):
    records = [
        record(ranks=1, items=1_000_000),
        record(ranks=2, items=500_000),
        record(ranks=4, status="failed", reason="crash"),
        *sweep(["merge", "paper"], [2], [1000], input="halos", item_bytes=16, key_bytes=16),
        record("paper", 1024, origin="simulated", machine="bluewaters"),
    ]
    results = write(tmp_path / "my results", records)
    assert "holds in part" in make("figures", f"RESULTS={results}")
    out = results / "figures"
    charts = (
        *("figure1", "figure2", "figure3", "message-sizes", "bluetides", "strong-scaling"),
        *("figure1-measured-local-mpi", "figure2-measured-local-mpi", "scale-simulated-bluewaters"),
    )
    expected = {f"{name}.{kind}" for name in charts for kind in ("png", "pdf")}
    tables = ("table1", "table1-beside", "claims", "calibration")
    expected |= {f"{name}.{kind}" for name in tables for kind in ("md", "csv", "tex")}
    assert expected <= {file.name for file in out.iterdir()}
    notebooks = {file.stem for file in (resources.ROOT / "analysis").glob("*.py")}
    assert {file.stem for file in (out / "notebooks").iterdir()} == notebooks

    # Another process, at another time, gives the same bytes.
    again = figure1(Study.load().blue_waters)
    for kind in ("png", "pdf"):
        assert again.render(kind) == (out / f"figure1.{kind}").read_bytes()


@pytest.mark.long
def test_the_pdf_repeats(tmp_path):
    make("paper", f"OUT={tmp_path}")
    build_paper(Study.load(), PAPER, tmp_path / "same.pdf")
    assert (tmp_path / "same.pdf").read_bytes() == (tmp_path / "report.pdf").read_bytes()


def test_the_pdf_follows_the_data(tmp_path):
    file = shutil.copytree(resources.DATA / "published", tmp_path / "published")
    file /= "bluewaters-timings.csv"
    before = Study.load(data=tmp_path)
    build_paper(before, PAPER, tmp_path / "first.pdf")
    built = (tmp_path / "first.pdf").read_bytes()
    file.write_text(file.read_text().replace("2.16745", "3.16745"))
    after = Study.load(data=tmp_path)
    build_paper(after, PAPER, tmp_path / "changed.pdf")
    assert (tmp_path / "changed.pdf").read_bytes() != built
    assert table1(after.blue_waters).rows[0][1] == "3.167"
    assert figure1(after.blue_waters).render("png") != figure1(before.blue_waters).render("png")


def test_sections_without_data_are_left_out(tmp_path):
    shutil.copytree(resources.DATA / "published", tmp_path / "published")
    titles = [section.title for section in paper_sections(Study.load(data=tmp_path))]
    assert titles == ["The published results", "The paper's claims"]


def test_the_prose_holds_no_typed_number():
    assert not re.findall(r"\b\d+", (PAPER / "report.typ").read_text())
