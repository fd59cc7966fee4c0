"""What a section is made of. All text in a block is plain: each form escapes it for itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Literal

from matplotlib.figure import Figure

from tidesort.plots.style import house_style


@dataclass(frozen=True)
class Text:
    """A paragraph. A `tone` makes it stand out, as a verdict."""

    text: str
    tone: Literal["plain", "good", "bad", "unsure"] = "plain"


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

    def head(self, most: int, rest: str) -> "Table":
        """At most `most` rows; `rest` says where to find the others."""
        if len(self.rows) <= most:
            return self
        caption = f"{self.caption} These are the first {most:,} of {len(self.rows):,} rows; {rest}."
        return Table(self.name, caption, self.header, self.rows[:most], self.labels)


@dataclass(frozen=True)
class Chart:
    """`name` names its files."""

    name: str
    caption: str
    figure: Figure
    _rendered: dict[str, bytes] = field(default_factory=dict, repr=False)

    def render(self, kind: Literal["png", "pdf"]) -> bytes:
        """The image. The same data gives the same bytes."""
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

    def __bool__(self) -> bool:
        return bool(self.blocks)


def charts(sections: Iterable[Section]) -> list[Chart]:
    return [block for section in sections for block in section.blocks if isinstance(block, Chart)]
