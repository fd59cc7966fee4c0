"""Sections as one HTML page that needs no other file, no script and no network."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from tidesort.report.blocks import Section

# A longer table starts folded, so that the figures stay in view.
MOST_OPEN_ROWS = 30


def html(subject: str, sections: Sequence[Section]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    page = environment.from_string(Path(__file__).with_name("page.html.jinja").read_text("utf-8"))
    return page.render(subject=subject, sections=sections, most_open_rows=MOST_OPEN_ROWS)
