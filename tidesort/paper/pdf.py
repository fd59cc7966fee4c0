"""The PDF: `paper/report.typ`, filled with sections and facts that are computed from the data."""

from collections.abc import Sequence
from pathlib import Path

from tidesort.paper.claims import all_claims
from tidesort.paper.sections import model, reproduction
from tidesort.paper.study import Study
from tidesort.report.blocks import Section, charts
from tidesort.report.formats.typst import typeset
from tidesort.report.sections import network, performance
from tidesort.report.sections.environment import environment
from tidesort.report.sections.traces import traces
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.runs import Run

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
        performance.beside_blue_waters(study.own_points, study.blue_waters),
        performance.strong(study.points("strong")),
        performance.bluetides(study.points("bluetides")),
        performance.simulated(study.points("simulated"), study.blue_waters),
        model.table1_predicted(study),
        model.table1_and_ours(study),
        model.across_groups(study),
        model.unequal_nodes(study),
        traces(study.runs("traces")),
        network.probes([record for run in study.runs("network") for record in run.records]),
        environment(_runs(study), _SETTINGS),
    ]
    return [section for section in sections if section]


def build_paper(study: Study, sources: Path, pdf: Path) -> None:
    document = typeset(paper_sections(study), _facts(study), sources)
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
