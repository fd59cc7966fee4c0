"""What `tidesort report` writes: `timings.csv`, `figures/` and `report.html`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from tidesort.analysis.frame import newest, summary
from tidesort.analysis.published import blue_waters
from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.trend import trend
from tidesort.report.blocks import Section, charts
from tidesort.report.formats.files import save, save_frame
from tidesort.report.formats.html import html
from tidesort.report.plots.predicted import predicted
from tidesort.report.sections import network, performance
from tidesort.report.sections.environment import environment
from tidesort.report.sections.failures import failures
from tidesort.report.sections.history import over_time
from tidesort.report.sections.links import links
from tidesort.report.sections.nodes import is_about_nodes, nodes, soak
from tidesort.report.sections.traces import traces
from tidesort.report.sections.verdict import opening
from tidesort.schema.files import replacing
from tidesort.schema.limits import Limits
from tidesort.schema.runs import BAD, Run


def report_sections(
    runs: Sequence[Run], frame: pd.DataFrame, limits: Limits | None
) -> list[Section]:
    """The page, from top to bottom. A new section is one more line here."""
    every_run = summary(frame)
    points, published = newest(every_run), blue_waters()
    records = [record for run in runs for record in run.records]
    history = trend(runs)
    last, acceptance = runs[-1], accept(runs[-1], limits)
    of_nodes = [soak(acceptance), nodes(last, acceptance), links(last.records, limits=limits)]
    in_time = over_time(every_run, runs, history)
    simulated, traced, failed = (
        performance.simulated(points, published),
        traces(runs),
        failures(runs),
    )
    sections = [
        in_time,
        predicted(records, published),
        performance.weak(points),
        performance.strong(points),
        simulated,
        performance.phases(points),
        performance.backends(points),
        traced,
        *of_nodes,
        network.probes(records),
        performance.beside_blue_waters(points, published),
        failed,
        environment(runs),
    ]
    verdict, findings = opening(runs, acceptance, bool(limits), history, sections)
    # What the last run was for comes first, and the other sections keep their order.
    first = [*of_nodes] if is_about_nodes(last, acceptance) else []
    first += [in_time, findings]
    if last.in_state(*BAD):
        first.append(failed)
    first.append(traced)
    if all(record.origin == "simulated" for record in last.records):
        first.append(simulated)
    return list({each.title: each for each in (verdict, *first, *sections) if each}.values())


def write_report(
    subject: str, sections: Sequence[Section], frame: pd.DataFrame, out: Path
) -> Iterator[str]:
    """Write the files, and yield a line about each as it is done."""
    out.mkdir(parents=True, exist_ok=True)
    save_frame(frame, out / "timings.csv")
    yield f"Wrote {out / 'timings.csv'}"
    for chart in charts(sections):
        yield f"Drew {save(chart, out / 'figures')[0]} (and .pdf)"
    with replacing(out / "report.html") as draft:
        draft.write_text(html(subject, sections), encoding="utf-8", errors="replace")
    yield f"Wrote {out / 'report.html'}"
