"""Host lists mean what they mean to Slurm."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidesort.schema.hostlists import expand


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
