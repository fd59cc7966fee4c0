"""The section on the points that gave no good result."""

from collections.abc import Sequence
from pathlib import Path

from tidesort.report import labels
from tidesort.report.blocks import MOST_ROWS, Block, Listing, Section, Table
from tidesort.schema.hostlists import fold
from tidesort.schema.records import Record
from tidesort.schema.runs import BAD, Run

TITLE = "Failures and skipped points"
MOST_LOGS = 40
LOG_BYTES = 8000


def failures(runs: Sequence[Run]) -> Section:
    """Wrong, failed, missing and skipped points, the newest run first, and the logs' ends."""
    cells = []
    logs: dict[Path, str] = {}
    for run in reversed(runs):
        bad = [record for status in BAD for record in run.records if record.status == status]
        for record in (*bad, *run.lost_attempts):
            point = f"{record.label()} ({labels.source(record)})"
            cells.append([run.name, _status(record), point, record.reason or ""])
            if record.log and len(logs) < MOST_LOGS:
                logs.setdefault(run.folder / record.log, _log_end(run.folder, record.log))
        for states in (["missing"], ["skipped", "verified"]):
            short = (each for each in run.results if each.state in states and each.reason)
            cells += [[run.name, each.state, each.point.label(), each.reason] for each in short]
    if not cells:
        return Section(TITLE)
    header = ["run", "status", "point", "reason"]
    table = Table("failures", "Points without a good result.", header, cells, len(header))
    blocks: list[Block] = [table.head(MOST_ROWS, "records.jsonl has every record")]
    blocks += [Listing(f"{path.parent.name}/{path.name}", end) for path, end in logs.items()]
    return Section(TITLE, blocks)


def _status(record: Record) -> str:
    if record.failed_nodes is None:
        return record.status
    return f"lost with {fold(record.failed_nodes) or 'a node'}"


def _log_end(folder: Path, log: str) -> str:
    """People share the page, so it includes no file from outside the results folder."""
    try:
        file = (folder / log).resolve()
        if not file.is_relative_to(folder.resolve()) or not file.is_file():
            return "The results folder has no such log."
        with file.open("rb") as stream:
            skipped = stream.seek(max(0, file.stat().st_size - LOG_BYTES))
            text = stream.read(LOG_BYTES).decode(errors="replace")
    except (OSError, ValueError) as error:
        return f"The log cannot be read: {error}"
    return f"[the first {skipped:,} bytes are left out]\n{text}" if skipped else text
