"""An acceptance as a document to sign: what ran, under which rules, and with what result."""

from collections.abc import Iterator
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from tidesort.analysis.verdicts.acceptance import Acceptance
from tidesort.analysis.verdicts.environment import start_times
from tidesort.report.blocks import Block, Section, Text
from tidesort.report.verdicts.document import VerdictDocument, text_table
from tidesort.report.verdicts.score import RUN_RULES
from tidesort.schema.hostlists import fold
from tidesort.schema.limits import Limits
from tidesort.schema.runs import Run
from tidesort.schema.terms import Terms
from tidesort.schema.wording import long_time, plural, some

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
    facts = {"Machine": machines} | _facts(run, acceptance)
    for name, file in files.items():
        facts[name] = f"{file.name}, SHA-256 {sha256(file.read_bytes()).hexdigest()}"
    blanks = ([party, "", "", ""] for party in ("For the supplier", "For the site"))
    rules = enumerate(_rules(run, limits, acceptance), 1)
    blocks: list[Block] = [
        document.headline,
        *document.notes,
        text_table("The run", ("subject", "value"), facts.items()),
        text_table("Rules", ("number", "rule"), ((str(n), rule) for n, rule in rules)),
        *([] if limits.limits or acceptance.run_checks else [Text("No limits were set.")]),
        *(table.filled() for table in document.tables),
        text_table("Signatures", ("party", "name", "date", "signature"), blanks),
    ]
    return Section(f"Acceptance of {machines}", blocks)


def _facts(run: Run, acceptance: Acceptance) -> dict[str, str]:
    def recorded(name: str) -> str:
        values = {str(r.environment[name]) for r in run.records if name in r.environment}
        return some(sorted(values)) or _UNKNOWN

    starts = sorted(start_times(run.records))
    ran = [record for record in run.records if record.status in ("verified", "unchecked")]
    most = max((record.nodes or 0 for record in ran), default=0)
    nodes = f"{most:,} in the largest job" if most else _UNKNOWN
    if run.hosts:
        nodes += f"; {plural(len(set(run.hosts)), 'node')} to test: {fold(run.hosts)}"
    sweep = Terms.of(run.folder if run.expected else None).sweep.name or _UNKNOWN
    tested = {host for hosts in {r.hosts for r in ran} for host in map(run.listed_name, hosts)}
    tested |= {node for net in acceptance.link_maps for node in net.nodes}
    if soak := acceptance.soak:
        tested |= {host for host, seconds in soak.tested.items() if seconds}
        starts = [f"{time:%Y-%m-%dT%H:%M:%SZ}" for time in soak.span] or starts
    failed = [fold(acceptance.failed_nodes)] if acceptance.failed_nodes else []
    if not all(acceptance.deaths):
        failed.append("a node that the scheduler did not name")
    return {
        "Sweep": f"{sweep}, for {long_time(run.duration)}" if run.duration else sweep,
        "Date": " to ".join(dict.fromkeys(starts[:1] + starts[-1:])) or _UNKNOWN,
        "Version": f"tidesort {recorded('version')}; judged by tidesort {version('tidesort')}",
        "Nodes": nodes,
        "Hosts tested": f"{len(tested):,}: {fold(tested)}" if tested else _UNKNOWN,
        "Nodes that failed": ", and ".join(failed) or "none",
        "Bad hosts": fold(acceptance.bad_hosts) or "none",
        "Processor": recorded("cpu"),
        "MPI": recorded("mpi"),
        "Compiler": recorded("compiler"),
        "Origin of the times": some(sorted({record.origin for record in ran})) or _UNKNOWN,
        "Points": run.tally(),
        "Launches asked for": f"{run.launches:,}" if run.expected else _UNKNOWN,
    }


def _rules(run: Run, limits: Limits, acceptance: Acceptance) -> Iterator[str]:
    """Only those that the run gave the evidence to check."""
    hosts = acceptance.hosts
    if verified := sum(not each.point.soak for each in run.in_state("verified", "wrong")):
        yield f"No result may be wrong. This was checked at {plural(verified, 'point')}."
    if any(not point.soak for point in run.expected):
        skips = (
            "None may be skipped." if acceptance.strict else "If any is skipped, it passes in part."
        )
        yield f"No point of the sweep may be failed or missing. {skips}"
    if acceptance.soak:
        yield (
            "No sort of the soak may be wrong. Its crashes, hangs and dead nodes must stay within "
            "the limits below."
        )
    if acceptance.soak and run.duration:
        yield f"Every node that did not die must be tested for {long_time(run.duration)}."
    if limits.limits or acceptance.run_checks:
        yield "Every limit must be met. A limit that the run cannot show is missed."
    if hosts.expected:
        yield "Every node that the run lists must be tested."
    if hosts.compared:
        yield (
            f"No node may stand out from its peers by more than {100 * limits.host_tolerance:g}%. "
            f"This was checked on {plural(hosts.compared, 'node')}, alone or in sets."
        )
    if any(len(net.hosts) > 2 for net in acceptance.link_maps):
        yield f"No link may be more than {100 * limits.link_tolerance:g}% under the usual rate."
    if acceptance.rate and acceptance.rate.broken_rules == []:
        yield from RUN_RULES
    elif acceptance.measures:
        yield "A point's time is the median of its launches, without their first sorts."
