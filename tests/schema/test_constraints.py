"""Slurm's constraints, from the site file to the nodes of a screen."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import script

from tidesort.harness.launch import nodes
from tidesort.library.errors import InputError
from tidesort.schema.constraints import satisfies
from tidesort.schema.sites import read_site

SLURM = "scheduler: slurm\ncores_per_node: 4\nmemory_per_node: 8G\nmax_nodes: 2\n"
SINFO = """n1|cpu*|idle|ib,rack1,c5.x-large
n2|cpu*|idle|ib,rack2
n3|cpu*|idle|eth,rack2
n4|cpu*|idle|(null)
n4|big|idle|(null)
n5|big|idle|ib
n6|gpu|idle|ib"""


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("constraint: c5.x-large", "n1"),
        ("constraint: ib&(rack1|rack2)", "n1 n2"),
        ("constraint: rack1|rack2&eth", "n3"),
        ("constraint: ib,rack2", "n2"),
        ("constraint: [rack1|rack2]", "n1 n2 n3"),
        ("constraint: eth*2", "n3"),
        ("constraint: '[(ib&rack1)*4&eth*1]'", "n1 n3"),
        ("constraint: '[rack1*1&rack2*1]&ib'", "n1 n2"),
        ("partitions: [big, gpu]", "n4 n5 n6"),
        ("partitions: [{qos: debug}, big]", "n1 n2 n3 n4 n5"),
    ],
)
def test_the_nodes_that_a_site_offers(tmp_path, monkeypatch, lines, expected):
    script(tmp_path / "sinfo", f"echo '{SINFO}'")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    (tmp_path / "site.yaml").write_text(SLURM + lines)
    assert nodes.to_screen(read_site(str(tmp_path / "site.yaml"))) == expected.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a&(b", "lacks a"),
        ("a)", "closes nothing"),
        ("(a]", "closes nothing"),
        ("$(a)", "may hold"),
    ],
)
def test_a_broken_constraint_is_refused(tmp_path, text, message):
    (tmp_path / "site.yaml").write_text(f"{SLURM}constraint: {text}")
    with pytest.raises(InputError, match=message):
        read_site(str(tmp_path / "site.yaml"))


def _joined(left, operator, right):
    value = left[1] and right[1] if operator == "&" else left[1] or right[1]
    return f"{left[0]}{operator}({right[0]})", value


@given(
    st.recursive(
        st.sampled_from([("has", True), ("lacks", False)]),
        lambda inner: st.builds(_joined, inner, st.sampled_from("&|"), inner),
    )
)
def test_operators_apply_from_left_to_right(case):
    assert satisfies({"has"}, case[0]) == case[1]
