"""How each expected point of a run came out, and the same as a JUnit file."""

import re
import shlex
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from tidesort.harness.folders import Manifest
from tidesort.records import Point, Record

JUNIT = "junit.xml"
_PROBE_FLAGS = ("backend", "ranks", "ranks_per_node", "site", "repeats", "inject")
INTERRUPTED = "the run was interrupted"

Verdict = Literal["verified", "wrong", "failed", "missing", "skipped"]
BAD: tuple[Verdict, ...] = ("wrong", "failed", "missing")


@dataclass(frozen=True)
class Outcome:
    point: Point
    verdict: Verdict
    reason: str = ""
    record: Record | None = None


def outcomes(manifest: Manifest, records: list[Record], missing: dict[Point, str]) -> list[Outcome]:
    """A point is as bad as its worst launch."""
    by_point = defaultdict(list)
    verified = manifest.ledger()
    for record in records:
        by_point[record.point].append(record)
        if record.status == "verified":
            verified.enter(record)
    return [_outcome(p, by_point[p], verified.progress(p), missing.get(p)) for p in manifest.points]


def _outcome(
    point: Point, records: list[Record], progress: tuple[int, int], missing: str | None
) -> Outcome:
    latest = {record.status: record for record in records}
    for verdict in ("wrong", "failed"):
        if record := latest.get(verdict):
            return Outcome(point, verdict, record.reason or "", record)
    done, launches = progress
    if done >= launches:
        return Outcome(point, "verified", record=latest["verified"])
    if missing or "skipped" not in latest:
        return Outcome(point, "missing", missing or INTERRUPTED)
    reason = latest["skipped"].reason or ""
    if done:
        return Outcome(
            point, "verified", f"{done} of {launches} launches: {reason}", latest["verified"]
        )
    return Outcome(point, "skipped", reason)


def replay(record: Record, site: str | None = None) -> str:
    """The `bench` command that runs a record's point again."""
    extra = record.model_extra or {}
    flags = record.point.model_dump(exclude_none=True) | {"site": site}
    flags |= {name: extra.get(name) for name in ("repeats", "inject")}
    names = {"items_per_rank": "items"}
    command = ["bench", *["--balance"] * bool(flags.pop("balance", None))]
    if probe := flags.pop("probe", None):
        command = ["probe", probe]
        flags = {name: flags.get(name) for name in _PROBE_FLAGS}
    words = (
        word
        for name, value in flags.items()
        if value is not None
        for word in (f"--{names.get(name, name).replace('_', '-')}", str(value))
    )
    return shlex.join(["tidesort", *command, *words])


def write_junit(name: str, results: list[Outcome], file: Path) -> None:
    counts = Counter(outcome.verdict for outcome in results)
    totals = {
        "tests": len(results),
        "failures": counts["wrong"],
        "errors": counts["failed"] + counts["missing"],
        "skipped": counts["skipped"],
    }
    root = ElementTree.Element("testsuites")
    attributes = {"name": _xml_text(name)} | {key: str(n) for key, n in totals.items()}
    suite = ElementTree.SubElement(root, "testsuite", attributes)
    for outcome in results:
        record = outcome.record
        seconds = f"{sum(record.total_s) if record else 0:.6f}"
        names = {"classname": f"tidesort.{outcome.point.backend}", "name": outcome.point.label()}
        case = ElementTree.SubElement(suite, "testcase", names, time=seconds)
        if outcome.verdict != "verified":
            tag = {"wrong": "failure", "skipped": "skipped"}.get(outcome.verdict, "error")
            detail = ElementTree.SubElement(case, tag, message=_xml_text(outcome.reason))
            detail.text = f"Log: {record.log}\nReplay: {replay(record)}" if record else None
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)


def _xml_text(text: str) -> str:
    """XML cannot hold the control characters that coloured logs do."""
    return re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text)
