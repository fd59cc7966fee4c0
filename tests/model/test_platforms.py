"""SimGrid platforms."""

from math import prod

from hypothesis import given
from hypothesis import strategies as st

from tidesort.model.platforms import torus_sides


@given(st.integers(1, 30_000))
def test_a_torus_holds_its_nodes_with_under_one_layer_to_spare(nodes):
    x, y, z = torus_sides(nodes)
    assert nodes <= prod((x, y, z)) < nodes + x * y
