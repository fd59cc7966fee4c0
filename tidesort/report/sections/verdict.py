"""The page's first section: is the last run right, and is it as fast as it should be?"""

from collections.abc import Sequence

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.comparison import compare
from tidesort.report.blocks import Block, Section, Text
from tidesort.report.verdicts.acceptance import acceptance_document
from tidesort.report.verdicts.comparison import comparison_document
from tidesort.schema.limits import Limits
from tidesort.schema.runs import BAD, Run
from tidesort.schema.wording import plural


def verdict(runs: Sequence[Run], limits: Limits | None) -> Section:
    """The last run against `limits`, and against the first run if they share a timed point."""
    first, last = runs[0], runs[-1]
    documents = {}
    acceptance = accept(last, limits)
    if limits or acceptance.hosts.outliers or acceptance.hosts.untested or acceptance.links:
        documents[last.name] = acceptance_document(acceptance)
    if len(runs) > 1 and (comparison := compare(first, last)).points:
        documents[f"{last.name} against {first.name}"] = comparison_document(comparison)

    lines = [
        Text(f"{d.headline.text} ({about})", d.headline.tone) for about, d in documents.items()
    ]
    blocks: list[Block] = [*sorted([*lines, correctness(last)], key=lambda t: t.tone == "good")]
    blocks += [correctness(run) for run in runs[:-1] if run.in_state(*BAD)]
    if not documents:
        blocks.append(
            Text("Speed is not judged: name a baseline's folder first, or give --limits.")
        )
    blocks += [table for document in documents.values() for table in document.short_tables()]
    return Section("Verdict", blocks)


def correctness(run: Run) -> Text:
    """What became of the run's points, whatever their speed."""
    about = f"{run.tally()}, in {run.name}"
    if shared := sum(r.oversubscribed and r.status == "verified" for r in run.records):
        about += f". Not timed, for more ranks than cores: {plural(shared, 'record')}"
    if run.in_state(*BAD):
        return Text(
            f"{'Wrong results' if run.in_state('wrong') else 'Incomplete'}: {about}.", "bad"
        )
    if {record.origin for record in run.records} == {"modelled"}:
        return Text(f"Nothing ran: these times are modelled ({run.name}).", "unsure")
    if run.in_state("unchecked") or not run.in_state("verified"):
        return Text(f"Not verified here: {about}.", "unsure")
    return Text(f"All that ran is right: {about}.", "good")
