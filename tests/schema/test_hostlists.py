"""Host lists mean what they mean to Slurm."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidesort.schema.hostlists import expand, fold


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("login2,nid[001-002,010],login1", "login2 nid001 nid002 nid010 login1"),
        ("r[1-2]n[09-10].hpc", "r1n09.hpc r1n10.hpc r2n09.hpc r2n10.hpc"),
        ("n1[9-10]", "n19 n110"),
        ("n[1-2][3-4]", "n13 n14 n23 n24"),
        ("a,a", "a"),
    ],
)
def test_lists(text, hosts):
    assert expand(text) == hosts.split()


@given(
    st.sampled_from(["n", "n0", "n1"]), st.integers(0, 120), st.integers(0, 120), st.integers(1, 4)
)
def test_a_range_is_padded_like_its_first_number(prefix, first, more, width):
    numbers = [f"{number:0{width}}" for number in range(first, first + more + 1)]
    assert expand(f"{prefix}[{numbers[0]}-{numbers[-1]}]") == [prefix + each for each in numbers]


@pytest.mark.parametrize("text", ["", "a,,b", "n[5-3]", "@compute", "n[1-4]!n2", "n[1-9/2]", "n*"])
def test_other_syntax_is_refused(text):
    with pytest.raises(ValueError, match="not a list of nodes"):
        expand(text)


def test_folding():
    hosts = "n10 n9 n8 n12 nid001 nid002 login r1n1.hpc"
    assert fold(hosts.split()) == "login,n[8-10,12],nid[001-002],r1n1.hpc"


@given(st.sets(st.from_regex(r"(n|r1n|a-)[019]{0,3}(\.x)?", fullmatch=True), min_size=1))
@settings(derandomize=True, deadline=None, database=None)
def test_a_folded_list_expands_to_its_hosts(hosts):
    assert sorted(expand(fold(hosts))) == sorted(hosts)
