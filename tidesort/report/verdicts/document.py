"""What the documents of `accept`, `compare` and `trend` share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tidesort.analysis.verdicts.series import Unjudged
from tidesort.report import labels
from tidesort.report.blocks import Case, CaseStatus, Section, Table, Text, Tone

_TONES: dict[int, Tone] = {0: "good", 1: "bad", 3: "unsure"}
# As in the JUnit file of `run`.
_CASES: dict[str, CaseStatus] = {"wrong": "failure", "failed": "error", "missing": "error"}


@dataclass(frozen=True)
class VerdictDocument:
    """A headline, tables with the worst row first, cases for a CI system, and data for scripts."""

    command: str
    headline: Text
    tables: list[Table]
    cases: list[Case]
    data: dict[str, Any]
    notes: Sequence[Text] = ()  # They stand beside the headline.

    @classmethod
    def of(
        cls,
        command: str,
        exit_status: int,
        headline: str,
        *,
        tables: Iterable[Table],
        cases: Iterable[Case],
        data: dict[str, Any],
        unjudged: Sequence[Unjudged] = (),
        tone: Tone | None = None,
        notes: Sequence[Text] = (),
    ) -> "VerdictDocument":
        """A headline starts with the verdict and a colon. Points with no time come first."""
        ordered = sorted(unjudged, key=lambda each: not each.fails)
        rows = ((each.status, each.point.label(), each.reason) for each in ordered)
        first = text_table("Points without a verdict on time", ("status", "point", "reason"), rows)
        verdict = {"format": 1, "verdict": headline.partition(":")[0].lower()}
        verdict |= {"exit_status": exit_status, "headline": headline}
        return cls(
            command,
            Text(headline, tone or _TONES[exit_status]),
            [table for table in (first, *tables) if table.rows],
            [*map(_unjudged_case, unjudged), *cases],
            verdict | data | {"unjudged": ordered},
            notes,
        )

    def short_tables(self) -> list[Table]:
        rest = f"tidesort {self.command} --markdown FILE has them all"
        return [table.head(60, rest).filled() for table in self.tables]

    def section(self) -> Section:
        return Section(f"tidesort {self.command}", [self.headline, *self.tables])


def text_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    return Table(labels.slug(caption), caption, header, list(rows), labels=len(header))


def _unjudged_case(point: Unjudged) -> Case:
    name = f"{point.point.label()} ({point.status})"
    return Case(name, _CASES.get(point.status, "skipped"), point.reason)


def unjudged_tally(points: Iterable[Unjudged]) -> list[str]:
    counts = Counter(status for status, _ in dict.fromkeys((e.status, e.point) for e in points))
    words = {"once": "launched once"}
    return [f"{count} {words.get(status, status)}" for status, count in counts.items()]
