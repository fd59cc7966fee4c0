"""Numbers as spreadsheets of any country write them. An ambiguous one raises `ValueError`."""

import re
from collections.abc import Iterable

from tidesort.schema.counts import parse_count

_SPACES = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*")


def read_count(cell: str, mark: str | None = None) -> int:
    """A whole number. `mark` is the file's decimal mark, if known."""
    text = _SPACES.sub("", cell)
    if mark == "," and re.fullmatch(r"\d+,000", text):
        raise ValueError(f"the comma in {cell} may be decimal or not. Write digits alone")
    if grouped := _GROUPED.fullmatch(text):
        # A lone point groups digits only where decimals have a comma; parse_count refuses it.
        if grouped[1] == "," or mark == "," or text.count(".") > 1:
            text = text.replace(grouped[1], "")
    elif found := re.fullmatch(r"([\d.,]+)[.,](\d{1,2}|\d+e\+?\d+)", text, re.IGNORECASE):
        whole = re.sub("[.,]", "", found[1]) if _GROUPED.fullmatch(found[1]) else found[1]
        text = f"{whole}.{found[2]}"
    return parse_count(text)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of a file's times, from those that can be read one way only."""
    marks = {}
    for cell in cells:
        text = _SPACES.sub("", cell)
        found = re.fullmatch(r"[\d.,]*([.,])\d+(e[+-]?\d+)?", text, re.IGNORECASE)
        if found and not _GROUPED.fullmatch(text):
            marks[found[1]] = cell
    if len(marks) > 1:
        raise ValueError(
            f"the times mix decimal marks, as in {marks['.']} and {marks[',']}. Use one"
        )
    return next(iter(marks), None)


def read_seconds(cell: str, mark: str | None) -> float:
    """A time in seconds. Without a known `mark`, a point is decimal and a comma is refused."""
    text = _SPACES.sub("", cell).removesuffix("s").strip()
    if mark is None and _GROUPED.fullmatch(text) and "," in text:
        raise ValueError(f"the comma in {cell} may be decimal or not. Write a decimal point")
    point, group = (",", ".") if mark == "," else (".", ",")
    whole, _, fraction = text.partition(point)
    if _GROUPED.fullmatch(whole):
        whole = whole.replace(group, "")
    number = f"{whole}.{fraction}" if fraction else whole
    if not re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", number, re.IGNORECASE):
        raise ValueError(f"{cell!r:.40} is not a time. Write seconds, like 2.167")
    return float(number)
