"""Reading traces, and naming the slow ranks and links in them."""

import pytest

from tidesort.analysis.suspects import suspects
from tidesort.library import resources
from tidesort.library.errors import InputError
from tidesort.report.formats.perfetto import events
from tidesort.report.sections.traces import traced, traces
from tidesort.schema.results import read_records
from tidesort.schema.runs import read_run
from tidesort.schema.traces import Link, Timeline, read_trace


def test_the_stored_traces_name_the_planted_faults_and_no_other():
    healthy, faulty = traced([read_run(resources.DATA / "reference/traces")])
    assert (healthy.record.ranks, healthy.found) == (1024, [])
    assert {found.name for found in faulty.found} == {"rank 700 on node21", "the link of node7"}


@pytest.mark.parametrize("oversubscribed", [False, True])
def test_the_report_names_a_trace_that_is_gone(tmp_path, oversubscribed):
    record = read_records(resources.DATA / "reference/traces")[0]
    record = record.model_copy(update={"oversubscribed": oversubscribed})
    (tmp_path / "records.jsonl").write_text(record.line() + "\n")
    (finding,) = traces([read_run(tmp_path)]).blocks
    assert "cannot read the trace" in finding.text


def timeline(rank, pace=1.0, link=None):
    phases = [("local_sort", 2.0), ("layout", 2.0), ("exchange", 5.0)]
    work = [(0.5, 2.0), (3.0, 4.0)]
    return Timeline(rank=rank, host=f"h{rank}", pace=pace, phases=phases, work=work, link=link)


def test_a_wide_spread_names_no_rank():
    assert suspects([timeline(rank, 1 + rank / 8) for rank in range(20)]) == []


@pytest.mark.parametrize(
    ("seconds", "names"),
    [
        ([1, 3], ["the link between h1 and h0"]),
        ([1, 1, 3, 1, 1], ["the link between h2 and h3"]),
        ([1, 3, 3, 1, 1], ["the link of h2"]),
        ([1, 3, 3, 3, 1, 1, 1], ["the link of h2", "the link of h3"]),
        ([1, 1, 1.4, 1, 1], []),
        ([1 + rank / 8 for rank in range(20)], []),
    ],
)
def test_the_ring_names_a_host_with_two_slow_partners_and_else_the_pair(seconds, names):
    links = [Link(to=(r + 1) % len(seconds), bytes=1, seconds=s) for r, s in enumerate(seconds)]
    found = suspects([timeline(rank, 1, link) for rank, link in enumerate(links)])
    assert [(each.name, each.factor) for each in found] == [(n, pytest.approx(3)) for n in names]


def test_perfetto_slices_fill_their_phases():
    slices = [
        (e["name"], e["ts"] / 1e6, e["dur"] / 1e6) for e in events([timeline(0)]) if "ts" in e
    ]
    assert slices == [
        *[("local_sort", 0, 2), ("exchange", 2, 3)],
        *[("waiting", 0, 0.5), ("working", 0.5, 1.5)],
        *[("waiting", 2, 1), ("working", 3, 1), ("waiting", 4, 1)],
    ]


@pytest.mark.parametrize("text", ["", "{", timeline(1).model_dump_json()])
def test_a_damaged_trace_is_named(tmp_path, text):
    (tmp_path / "trace.jsonl").write_text(text)
    with pytest.raises(InputError, match="--trace again"):
        read_trace(tmp_path / "trace.jsonl")
