"""The records of checked sorts, soaks and links with several ranks on a node."""

import pytest

from tests.support.records import record
from tidesort.schema.faults import Fault
from tidesort.schema.links import Links
from tidesort.schema.records import Record
from tidesort.schema.runs import Run


def interval(index):
    soaked = {"index": index, "start": "2026-01-01T00:00:00Z", "seconds": 60, "hosts": "n[1-2]"}
    fields = {"backend": "mpi", "ranks": 2, "items_per_rank": 9, "checked": True, "soak": True}
    known = {"origin": "measured", "status": "verified", "machine": "m", "launch": "a"}
    return Record(**fields, **known, kind="soak", soaked=soaked)


def test_each_interval_of_a_launch_counts_once_and_knows_its_hosts():
    run = Run([interval(0), interval(1), Record.model_validate_json(interval(1).line())])
    assert [each.soaked.index for each in run.records] == [0, 1]
    assert run.records[0].hosts == ("n1", "n2")


def test_a_checked_rerun_is_no_launch_and_never_clears_wrong():
    wrong = record(status="wrong")
    rerun = record(checked=True, rerun_of=wrong.launch)
    run = Run([wrong, rerun], [wrong.point])
    assert rerun.point != wrong.point
    assert [(each.state, each.records) for each in run.results] == [("wrong", [wrong])]
    assert run.reruns == [rerun]
    assert rerun.repeated_point == wrong.point


def test_links_count_each_rank_of_a_node():
    fields = {"hosts": "n[1-2]", "rounds": 2, "usual": 9, "ranks_per_node": 2}
    fields |= {"send_percent": [100] * 4, "receive_percent": [100] * 4}
    fields |= {"bandwidth": [[9] * 4] * 4, "latency_us": [[1] * 4] * 4}
    assert Links(**fields).ranks == [("n1", 0), ("n1", 1), ("n2", 0), ("n2", 1)]
    with pytest.raises(ValueError, match="do not fit"):
        Links(**fields | {"ranks_per_node": 1})


@pytest.mark.parametrize(
    "text",
    ["flip", "flip:1:send", "flip:1:disk:1", "flip:-1:send:1", "flip:1:send:0", "flip:1:send:5"],
)
def test_a_wrong_flip_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match=r"like flip:1:send:0\.1"):
        Fault(text)
