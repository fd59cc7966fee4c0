"""What the documents of `accept` and `compare` share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tidesort.analysis.verdicts.acceptance import Acceptance
from tidesort.analysis.verdicts.comparison import Comparison
from tidesort.analysis.verdicts.series import Unjudged
from tidesort.report import labels
from tidesort.report.blocks import Case, Section, Table, Text, Tone

_TONES: dict[int, Tone] = {0: "good", 1: "bad", 3: "unsure"}


@dataclass(frozen=True)
class VerdictDocument:
    """A headline, tables with the worst row first, and cases for a CI system."""

    command: str
    headline: Text
    tables: list[Table]
    cases: list[Case]

    @classmethod
    def of(
        cls, result: Acceptance | Comparison, headline: str, tables: list[Table], cases: list[Case]
    ) -> "VerdictDocument":
        """The points that gave no time to judge come first."""
        ordered = sorted(result.unjudged, key=lambda each: not each.fails)
        rows = ((each.status, each.point.label(), each.reason) for each in ordered)
        first = text_table("Points without a verdict on time", ("status", "point", "reason"), rows)
        return cls(
            "accept" if isinstance(result, Acceptance) else "compare",
            Text(headline, _TONES[result.exit_status]),
            [table for table in (first, *tables) if table.rows],
            [*map(_unjudged_case, result.unjudged), *cases],
        )

    def short_tables(self) -> list[Table]:
        rest = f"tidesort {self.command} --markdown FILE has them all"
        return [table.head(60, rest) for table in self.tables]

    def section(self) -> Section:
        return Section(f"tidesort {self.command}", [self.headline, *self.tables])


def text_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    return Table(labels.slug(caption), caption, header, list(rows), labels=len(header))


def _unjudged_case(point: Unjudged) -> Case:
    name = f"{point.point.label()} ({point.status})"
    return Case(name, "failure" if point.fails else "skipped", point.reason)


def unjudged_tally(points: Iterable[Unjudged]) -> list[str]:
    counts = Counter(status for status, _ in dict.fromkeys((e.status, e.point) for e in points))
    words = {"once": "launched once"}
    return [f"{count} {words.get(status, status)}" for status, count in counts.items()]
