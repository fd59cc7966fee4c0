"""Reading one file, whichever of the known kinds it is."""

import json
import warnings
from collections.abc import Callable
from pathlib import Path

from tidesort.library.errors import InputError
from tidesort.schema.imports.logs import is_log, read_log
from tidesort.schema.imports.spreadsheets import REQUIRED, is_csv, read_csv
from tidesort.schema.records import Record
from tidesort.schema.wording import some
from tidesort.schema.yamlfile import read_at_most

MOST_BYTES = 64 * 2**20


def read_timings(file: Path, say: Callable[[str], None] = warnings.warn) -> list[Record]:
    """The records of an MP-sort log or of a CSV of timings. `say` is told what is left out."""
    data = read_at_most(file, MOST_BYTES, f"{MOST_BYTES // 2**20} MiB. Split it.")
    text = data.decode(json.detect_encoding(data), errors="replace")
    try:
        if is_csv(text):
            records, summaries = read_csv(text)
            if summaries:
                lines = some([str(number) for number in summaries])
                say(f"{file}: left out as totals of other rows: line {lines}.")
            return records
        if is_log(text):
            return read_log(text)
    except ValueError as error:
        raise InputError(f"{file}: {error}.") from error
    if not text.strip():
        raise InputError(f"{file}: it is empty.")
    raise InputError(
        f"{file}: it is neither an MP-sort log nor a CSV with the columns {', '.join(REQUIRED)}."
        + (" Save a workbook as CSV first." if file.suffix in (".xls", ".xlsx", ".ods") else "")
    )
