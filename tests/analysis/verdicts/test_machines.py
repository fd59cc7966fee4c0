import numpy as np
import pytest
from support.synthetic import SHARES, record

from tidesort.analysis.verdicts.machines import compare_by_nodes
from tidesort.schema.runs import Run


def machine(cores, nodes=(1, 4), items=(10**5, 10**7), seconds=1.0, **fields):
    return [
        record(seconds * size * jitter, ranks=cores * n, nodes=n, items_per_rank=size, **fields)
        for n in nodes
        for size in items
        for jitter in (0.99, 1, 1.01, 1)
    ]


def paired(base, new):
    found = compare_by_nodes(Run(base), Run(new)).pairs
    return [(p.nodes, p.base.items_per_rank, p.compared.point.items_per_rank) for p in found]


def test_more_cores_at_the_same_pace_are_faster_per_node():
    found = compare_by_nodes(Run(machine(128, (1, 4, 16))), Run(machine(192)))
    assert [(each.nodes, each.compared.verdict) for each in found.pairs] == [
        (nodes, "faster") for nodes in (1, 1, 4, 4)
    ]
    assert [1 / each.compared.ratio for each in found.pairs] == pytest.approx([1.5] * 4)
    assert [each.status for each in found.comparison.unjudged] == ["unpaired"] * 2
    assert found.comparison.exit_status == 0


def test_each_phase_has_its_own_speedup():
    shares = SHARES * np.array([1, 1, 1, 6, 1])
    new = machine(192, seconds=shares.sum(), shares=shares / shares.sum())
    found = compare_by_nodes(Run(machine(128)), Run(new))
    speedups = found.pairs[0].phase_speedups
    assert (speedups["local_sort"], speedups["exchange"]) == pytest.approx((1.5, 0.25))
    assert (found.pairs[0].compared.phase, found.comparison.exit_status) == ("exchange", 1)


def test_sizes_pair_by_items_per_rank_and_else_by_the_nearest_load():
    both = {"nodes": [2], "items": [1000, 1500]}
    assert paired(machine(128, **both), machine(192, **both)) == [(2, 1000, 1000), (2, 1500, 1500)]
    base = machine(128, [2], [3000, 10**6])
    assert paired(base, machine(192, [2], [2000, 10**8])) == [(2, 3000, 2000)]


def test_only_full_nodes_and_like_sorts_are_paired():
    base = machine(64, [1], [10]) + machine(128, [1], [10])
    (pair,) = compare_by_nodes(Run(base), Run(machine(64, [1], [10]))).pairs
    assert pair.base.ranks == 128
    assert paired(base, machine(64, [1], [10], input="zipf")) == []
