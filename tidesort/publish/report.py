"""What `tidesort report` writes: `timings.csv`, `figures/` and `report.html`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from tidesort.analysis.frame import newest, summary
from tidesort.analysis.published import blue_waters
from tidesort.analysis.runs import Run
from tidesort.document.blocks import Section, charts
from tidesort.document.files import save, save_frame
from tidesort.document.page import page
from tidesort.sections import circumstances, model, network, performance, reproduction
from tidesort.sections.traces import traces
from tidesort.sections.verdict import verdict
from tidesort.verdicts.limits import Limits


def report_sections(
    runs: Sequence[Run], frame: pd.DataFrame, limits: Limits | None
) -> list[Section]:
    """The page, from top to bottom. A new section is one more line here."""
    every_run = summary(frame)
    points, published = newest(every_run), blue_waters()
    records = [record for run in runs for record in run.records]
    sections = [
        verdict(runs, limits),
        model.predicted(records, published),
        performance.weak(points),
        performance.strong(points),
        performance.simulated(points, published),
        performance.phases(points),
        performance.backends(points),
        reproduction.beside_blue_waters(points, published),
        traces(runs),
        network.probes(records),
        circumstances.over_time(every_run, runs),
        circumstances.failures(runs),
        circumstances.environment(runs),
    ]
    return [section for section in sections if section]


def write_report(
    subject: str, sections: Sequence[Section], frame: pd.DataFrame, out: Path
) -> Iterator[str]:
    """Write the files, and yield a line about each as it is done."""
    out.mkdir(parents=True, exist_ok=True)
    save_frame(frame, out / "timings.csv")
    yield f"Wrote {out / 'timings.csv'}"
    for chart in charts(sections):
        yield f"Drew {save(chart, out / 'figures')[0]} (and .pdf)"
    (out / "report.html").write_text(page(subject, sections), encoding="utf-8", errors="replace")
    yield f"Wrote {out / 'report.html'}"
