"""Sections as a PDF. `paper/layout.typ` reads them as JSON, so that no text becomes markup."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from tidesort.report.blocks import Block, Chart, Section, Table, charts


def typeset(sections: Sequence[Section], facts: dict[str, str], sources: Path) -> bytes:
    """Compiles `sources/report.typ`. The same sections give the same bytes."""
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        for source in sources.glob("*.typ"):
            shutil.copy(source, root)
        for chart in charts(sections):
            (root / f"{chart.name}.pdf").write_bytes(chart.render("pdf"))
        listed = [{"title": s.title, "blocks": list(map(_json, s.blocks))} for s in sections]
        content = json.dumps({"facts": facts, "sections": listed})
        (root / "content.json").write_text(content, encoding="utf-8")
        return typst.compile(str(root / "report.typ"), ignore_system_fonts=True)


def _json(block: Block) -> dict[str, Any]:
    if isinstance(block, Chart):
        return {"kind": "chart", "caption": block.caption, "file": f"{block.name}.pdf"}
    if isinstance(block, Table):
        return {"kind": "table", **vars(block)}
    return {"kind": type(block).__name__.lower(), **vars(block)}
