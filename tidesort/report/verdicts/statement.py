"""An acceptance as a document to sign: what ran, under which rules, and with what result."""

from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from tidesort.analysis.verdicts.acceptance import Acceptance
from tidesort.analysis.verdicts.environment import start_times
from tidesort.report.blocks import Block, Section, Table, Text
from tidesort.report.verdicts.document import VerdictDocument, text_table
from tidesort.report.verdicts.score import RUN_RULES
from tidesort.schema.hostlists import fold
from tidesort.schema.limits import Limits
from tidesort.schema.runs import Run
from tidesort.schema.wording import plural, some

_UNKNOWN = "not recorded"


def statement(
    run: Run,
    limits: Limits,
    files: dict[str, Path],
    acceptance: Acceptance,
    document: VerdictDocument,
) -> Section:
    """`files` are those that were judged, by what they hold. Their digests tie it to them."""
    machines = some(sorted({record.machine for record in run.records})) or _UNKNOWN
    facts = {"Machine": machines} | _facts(run)
    for name, file in files.items():
        facts[name] = f"{file.name}, SHA-256 {sha256(file.read_bytes()).hexdigest()}"
    blanks = ([party, "", "", ""] for party in ("For the supplier", "For the site"))
    blocks: list[Block] = [
        document.headline,
        *document.notes,
        text_table("The run", ("subject", "value"), facts.items()),
        _rules(limits, acceptance),
        *([] if limits.limits else [Text("No limits were set.")]),
        *(table.filled() for table in document.tables),
        text_table("Signatures", ("party", "name", "date", "signature"), blanks),
    ]
    return Section(f"Acceptance of {machines}", blocks)


def _facts(run: Run) -> dict[str, str]:
    def recorded(name: str) -> str:
        values = {str(r.environment[name]) for r in run.records if name in r.environment}
        return some(sorted(values)) or _UNKNOWN

    starts = sorted(start_times(run.records))
    ran = [record for record in run.records if record.status in ("verified", "unchecked")]
    most = max((record.nodes or 0 for record in ran), default=0)
    nodes = f"{most:,} in the largest job" if most else _UNKNOWN
    if run.hosts:
        nodes += f"; {plural(len(set(run.hosts)), 'node')} to screen: {fold(run.hosts)}"
    return {
        "Date": " to ".join(dict.fromkeys(starts[:1] + starts[-1:])) or _UNKNOWN,
        "Version": f"tidesort {recorded('version')}; judged by tidesort {version('tidesort')}",
        "Nodes": nodes,
        "Processor": recorded("cpu"),
        "MPI": recorded("mpi"),
        "Compiler": recorded("compiler"),
        "Origin of the times": some(sorted({record.origin for record in ran})) or _UNKNOWN,
        "Points": run.tally(),
    }


def _rules(limits: Limits, acceptance: Acceptance) -> Table:
    skips = "None may be skipped." if acceptance.strict else "If any is skipped, it passes in part."
    rules = [
        f"No point of the sweep may be wrong, failed or missing. {skips}",
        "Every limit must be met. A limit that the run cannot show is missed.",
        f"No node may stand out from its peers by more than {100 * limits.host_tolerance:g}%. "
        "In a screen, every node must be tested.",
    ]
    if acceptance.link_maps:
        rules.append(
            f"No link may be more than {100 * limits.link_tolerance:g}% under the usual rate."
        )
    if acceptance.rate and acceptance.rate.broken_rules is not None:
        rules += RUN_RULES
    else:
        rules.append("A point's time is the median of its launches, without their first sorts.")
    return text_table("Rules", ("number", "rule"), ((str(n), r) for n, r in enumerate(rules, 1)))
