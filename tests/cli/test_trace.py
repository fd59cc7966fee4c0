"""`--trace`, on real ranks and under SimGrid."""

import json

import pytest
from support.commands import saved, tidesort
from support.simulations import PLAIN, simgrid

from tidesort.report.sections.traces import traced
from tidesort.schema.runs import read_run
from tidesort.schema.traces import read_trace


def test_a_trace_of_real_ranks_tells_waiting_from_working(tmp_path):
    flags = ("--items", "200K", "--trace", "--out", tmp_path)
    done = tidesort("bench", "--backend", "shmem", *flags)
    assert done.returncode == 0, done.stderr
    first, second = read_trace(tmp_path / "trace.jsonl")
    assert (first.rank, second.rank) == (0, 1)
    assert {working for _, working, *_ in first.spans()} == {True, False}
    assert sum(end - start for *_, start, end in first.spans()) == pytest.approx(
        first.phases[-1][1]
    )
    written = json.loads((tmp_path / "perfetto.json").read_text())["traceEvents"]
    assert {"working", "waiting", "exchange"} <= {event["name"] for event in written}
    assert (tmp_path / "timeline.png").stat().st_size > 0
    (kept,) = traced([read_run(tmp_path)])
    assert kept.trace == [first, second]
    assert "already holds" in tidesort("bench", *flags).stderr


@simgrid
@pytest.mark.long
def test_the_report_names_a_slow_rank_and_a_degraded_link(tmp_path):
    links = [{"node": 5, "bandwidth": "0.1 GB/s"}]
    machine = saved(tmp_path / "bad.yaml", **PLAIN, slow_links=links)
    sweep = saved(tmp_path / "sweep.yaml", ranks=44, items="20K")
    flags = ("--simulate", machine, "--trace", "--inject", "slow:9:2", "--out", tmp_path / "out")
    done = tidesort("run", sweep, *flags)
    assert done.returncode == 0, done.stderr
    (each,) = traced([read_run(tmp_path / "out")])
    assert [found.name for found in each.found] == ["the link of node5", "rank 9 on node2"]
    assert "rank 9 on node2 (2.0x)" in (tmp_path / "out/report.html").read_text()
    assert len(list(tmp_path.glob("out/traces/*.json"))) == 1
