"""The PDF: `paper/report.typ`, filled with sections and facts that are computed from the data."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from tidesort.analysis.runs import Run
from tidesort.analysis.study import Study
from tidesort.claims import all_claims
from tidesort.document.blocks import Block, Chart, Section, Table, charts
from tidesort.records import BACKENDS
from tidesort.sections import circumstances, model, network, performance, reproduction
from tidesort.sections.traces import traces

_SETTINGS = ("cpu", "simd", "compiler", "mpi", "started")


def paper_sections(study: Study) -> list[Section]:
    """The results, from first page to last. A new section is one more line here."""
    local = study.points("local")
    measured = local[local["origin"] == "measured"]
    backends = [*performance.backends(measured).blocks, *charts([performance.phases(measured)])]
    sections = [
        reproduction.published_results(study),
        reproduction.verdicts(study),
        Section("Our backends", backends),
        reproduction.beside_blue_waters(study.own_points, study.blue_waters),
        performance.strong(study.points("strong")),
        performance.bluetides(study.points("bluetides")),
        performance.simulated(study.points("simulated"), study.blue_waters),
        model.table1_predicted(study),
        model.across_groups(study),
        model.unequal_nodes(study),
        traces(study.runs("traces")),
        network.probes([record for run in study.runs("network") for record in run.records]),
        circumstances.environment(_runs(study), _SETTINGS),
    ]
    return [section for section in sections if section]


def build_paper(study: Study, sources: Path, pdf: Path) -> None:
    """Typeset `sources/report.typ`. The same data gives the same bytes."""
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        for source in sources.glob("*.typ"):
            shutil.copy(source, root)
        sections = paper_sections(study)
        for chart in charts(sections):
            (root / f"{chart.name}.pdf").write_bytes(chart.render("pdf"))
        content = {
            "facts": _facts(study),
            "sections": [
                {"title": s.title, "blocks": list(map(_json, s.blocks))} for s in sections
            ],
        }
        (root / "content.json").write_text(json.dumps(content))
        document = typst.compile(str(root / "report.typ"), ignore_system_fonts=True)
    pdf.parent.mkdir(parents=True, exist_ok=True)
    pdf.write_bytes(document)


def _runs(study: Study) -> Sequence[Run]:
    names = ("local", "strong", "bluetides", "simulated")
    return list({run.folder: run for name in names for run in study.runs(name)}.values())


def _facts(study: Study) -> dict[str, str]:
    """The numbers that the prose quotes."""
    claims = {claim.name: claim for claim in all_claims(study)}
    verdicts = [claim.verdict for claim in claims.values()]
    return {
        "runs": f"{len(study.blue_waters)}",
        "most-ranks": f"{study.blue_waters['ranks'].max():,}",
        "exchange-share": claims["exchange-share"].computed,
        "claims": f"{len(claims)}",
        "claims-holding": f"{verdicts.count('holds')}",
        "claims-in-part": f"{verdicts.count('holds in part')}",
        "claims-differing": f"{verdicts.count('differs')}",
        "backends": f"{len(BACKENDS)}",
    }


def _json(block: Block) -> dict[str, Any]:
    if isinstance(block, Chart):
        return {"kind": "chart", "caption": block.caption, "file": f"{block.name}.pdf"}
    if isinstance(block, Table):
        return {"kind": "table", **vars(block)}
    return {"kind": type(block).__name__.lower(), **vars(block)}
