"""The values of probes, ours and the papers', as data frames."""

from collections.abc import Iterable

import pandas as pd

from tidesort.library import resources
from tidesort.schema.records import Record, Sample

_OF_RECORD = ["origin", "machine", "probe", "unit", "backend"]
# What one value was measured with, within one probe of one machine.
SETTING = ["where", "senders", "buffer", "backend", "operation", "bytes"]


def samples(records: Iterable[Record]) -> pd.DataFrame:
    """One row for each setting, with the median over launches.

    Oversubscribed launches are left out, and so are those of `links`, which has no curve to draw.
    """
    rows = [
        {name: getattr(record, name) for name in _OF_RECORD} | sample.model_dump()
        for record in records
        if record.is_probed and not record.links
        for sample in record.samples or []
    ]
    frame = pd.DataFrame(rows, columns=[*_OF_RECORD, *Sample.model_fields])
    keys = list(dict.fromkeys([*_OF_RECORD, *SETTING]))
    return frame.groupby(keys, sort=False, as_index=False)[["value"]].median()


def published_values(probe: str) -> pd.DataFrame:
    table = pd.read_csv(resources.DATA / "published" / "probes.csv").fillna({"bound": ""})
    return table[table["probe"] == probe]
