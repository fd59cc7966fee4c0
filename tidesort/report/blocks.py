"""What every document is made of. Text in a block is plain, and each format escapes it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


MOST_ROWS = 500  # Of one table on a page.

CaseStatus = Literal["passed", "failure", "error", "skipped"]
Tone = Literal["plain", "good", "bad", "unsure", "figure"]


@dataclass(frozen=True)
class Text:
    """A paragraph. A `tone` makes it stand out, as a verdict, or as a figure before a colon."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Listing:
    """Text whose lines matter, such as a log."""

    title: str
    text: str


@dataclass(frozen=True)
class Table:
    """`name` names its files. The first `labels` columns are words, and the rest numbers."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    prose: bool = False  # Its cells are sentences, which a terminal may fold.
    links: bool = False  # Each row is a sentence and a section's title, which a page links to.

    def filled(self) -> "Table":
        """Without the columns that are empty in every row."""
        kept = [i for i in range(len(self.header)) if any(row[i] for row in self.rows)]
        header, *rows = ([row[index] for index in kept] for row in (self.header, *self.rows))
        return replace(self, header=header, rows=rows, labels=sum(i < self.labels for i in kept))

    def head(self, most: int, rest: str) -> "Table":
        """At most `most` rows; `rest` says where to find the others."""
        if len(self.rows) <= most:
            return self
        caption = f"These are the first {most:,} of {len(self.rows):,} rows; {rest}."
        return replace(
            self, caption=f"{self.caption.rstrip('.')}. {caption}", rows=self.rows[:most]
        )


@dataclass(frozen=True)
class Chart:
    """`name` names its files."""

    name: str
    caption: str
    figure: "Figure"
    _rendered: dict[str, bytes] = field(default_factory=dict, repr=False)

    def render(self, kind: Literal["png", "pdf"]) -> bytes:
        """The image. The same data gives the same bytes."""
        from tidesort.report.plots.style import house_style  # Tables alone need no matplotlib.

        if kind not in self._rendered:
            image = BytesIO()
            with house_style():
                undated = {"CreationDate": None} if kind == "pdf" else None
                self.figure.savefig(image, format=kind, metadata=undated)
            self._rendered[kind] = image.getvalue()
        return self._rendered[kind]


Block = Text | Listing | Table | Chart


@dataclass(frozen=True)
class Section:
    """A title over blocks. One without blocks is false, and is left out everywhere."""

    title: str
    blocks: Sequence[Block] = ()
    suspects: Sequence[str] = ()  # Sentences that name what is slow, for the top of the page.

    def __bool__(self) -> bool:
        return bool(self.blocks)


def charts(sections: Iterable[Section]) -> list[Chart]:
    return [block for section in sections for block in section.blocks if isinstance(block, Chart)]


@dataclass(frozen=True)
class Case:
    """One test case for a CI system. A `status` other than passed is JUnit's tag for it."""

    name: str
    status: CaseStatus
    message: str = ""
    detail: str | None = None
    classname: str | None = None  # By default, the suite's name.
    seconds: float | None = None


def one_line(text: str) -> str:
    """Without the control characters that would steer a terminal, or break a table or XML."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+", " ", text)
