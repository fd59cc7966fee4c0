"""What the documents of `accept`, `compare` and `trend` share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tidesort.analysis.verdicts.series import Unjudged
from tidesort.report import labels
from tidesort.report.blocks import Case, Section, Table, Text, Tone
from tidesort.schema.runs import BAD

_TONES: dict[int, Tone] = {0: "good", 1: "bad", 3: "unsure"}


@dataclass(frozen=True)
class VerdictDocument:
    """A headline, tables with the worst row first, cases for a CI system, and data for scripts."""

    command: str
    exit_status: int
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
        headline: tuple[str, str],
        *,
        tables: Iterable[Table],
        cases: Iterable[Case],
        data: dict[str, Any],
        unjudged: Sequence[Unjudged] = (),
        tone: Tone | None = None,
        notes: Sequence[Text] = (),
    ) -> "VerdictDocument":
        """`headline` is the verdict and its grounds. Points with no time come first."""
        ordered = sorted(unjudged, key=lambda each: not each.fails)
        rows = ((each.status, each.point.label(), each.reason) for each in ordered)
        first = text_table("Points without a verdict on time", ("status", "point", "reason"), rows)
        text = ": ".join(headline)
        verdict = {"format": 1, "verdict": headline[0].lower(), "exit_status": exit_status}
        return cls(
            command,
            exit_status,
            Text(text, tone or _TONES[exit_status]),
            [table for table in (first, *tables) if table.rows],
            [*map(_unjudged_case, unjudged), *cases],
            verdict | {"headline": text} | data | {"unjudged": ordered},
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
    return Case(name, "failure" if point.status in BAD else "skipped", point.reason)


def unjudged_tally(points: Iterable[Unjudged]) -> list[str]:
    counts = Counter(status for status, _ in dict.fromkeys((e.status, e.point) for e in points))
    words = {"once": "launched once"}
    return [f"{count} {words.get(status, status)}" for status, count in counts.items()]
