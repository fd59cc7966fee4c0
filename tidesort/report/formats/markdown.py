"""Blocks as Markdown."""

import re

from tidesort.report.blocks import Block, Chart, Section, Table, Text, one_line

# An underscore inside a word, as in `local_sort`, has no meaning in Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)")


def markdown(item: Section | Block) -> str:
    """A section's tables are headed by their captions. Of a chart, it gives the caption."""
    if isinstance(item, Section):
        parts = (f"### {markdown(b)}" if isinstance(b, Table) else markdown(b) for b in item.blocks)
        return "\n".join([f"## {_escaped(item.title)}\n", *parts])
    if isinstance(item, Table):
        rule = ["---" if index < item.labels else "---:" for index in range(len(item.header))]
        rows = (f"| {' | '.join(map(_escaped, row))} |" for row in (item.header, rule, *item.rows))
        return "\n".join([_escaped(item.caption), "", *rows, ""])
    text = _escaped(item.caption if isinstance(item, Chart) else item.text)
    return f"**{text}**\n" if isinstance(item, Text) and item.tone != "plain" else f"{text}\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
