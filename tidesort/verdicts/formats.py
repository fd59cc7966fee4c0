"""A sheet as terminal text, Markdown and JUnit XML. Names from records stay text in each."""

import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from tidesort.errors import InputError
from tidesort.verdicts.sheet import Sheet

# The worst rows come first, and the files have them all.
TERMINAL_ROWS = 60

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
# An underscore inside a word, as in `local_sort`, has no meaning in Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)")


def text(sheet: Sheet) -> str:
    """The headline comes last, where a terminal leaves it in view."""
    lines = []
    for table in sheet.tables:
        rows = [table.header, *(tuple(map(_plain, row)) for row in table.rows[:TERMINAL_ROWS])]
        columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
        widths = [max(map(len, column)) for column in columns]
        lines.append(table.title)
        for row in zip(*columns, strict=True):
            lines.append("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
        if (rest := len(table.rows) - TERMINAL_ROWS) > 0:
            lines.append(f"  and {rest} more, which --markdown FILE lists")
        lines.append("")
    return "\n".join([*lines, sheet.headline])


def markdown(sheet: Sheet) -> str:
    lines = [f"## tidesort {sheet.name}", "", f"**{sheet.headline}**"]
    for table in sheet.tables:
        lines += ["", f"### {table.title}", ""]
        for row in (table.header, ("---",) * len(table.header), *table.rows):
            cells = (_MARKUP.sub(r"\\\g<0>", _plain(cell)) for cell in row)
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def junit(sheet: Sheet) -> str:
    counts = Counter(case.outcome for case in sheet.cases)
    name = f"tidesort.{sheet.name}"
    totals = {"tests": str(len(sheet.cases)), "failures": str(counts["failed"]), "errors": "0"}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(
        root, "testsuite", totals, name=name, skipped=str(counts["skipped"])
    )
    for case in sheet.cases:
        element = ElementTree.SubElement(suite, "testcase", classname=name, name=_plain(case.name))
        message = _plain(case.message)
        if case.outcome == "passed":
            ElementTree.SubElement(element, "system-out").text = message
        else:
            tag = "failure" if case.outcome == "failed" else "skipped"
            ElementTree.SubElement(element, tag, message=message)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def publish(sheet: Sheet, junit_file: Path | None, markdown_file: Path | None) -> None:
    """Print the sheet, and write it to the files that are named."""
    print(text(sheet))
    for file, render in ((junit_file, junit), (markdown_file, markdown)):
        if file:
            write(file, render(sheet))


def write(file: Path, content: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}. Name another file.") from error


def _plain(cell: str) -> str:
    return _UNPRINTABLE.sub(" ", cell)
