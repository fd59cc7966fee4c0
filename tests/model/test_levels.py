"""The model's rules for levels and combining against the sort's own, compiled from its source."""

import subprocess
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import pytest

from tidesort.library import resources
from tidesort.model.backends import forecast
from tidesort.model.levels import schedule
from tidesort.model.network import Costs
from tidesort.model.predictions import TABLE_1
from tidesort.schema.machines import load_machine
from tidesort.schema.records import Point

COMBINE = [None, "on", "off"]  # In the order of TIDESORT_COMBINE_*.
COSTS = Costs.of(load_machine("bluewaters"))


def random_job(random):
    """On several nodes, of which the last may be partly filled."""
    per_node = random.choice([1, 2, 7, 32, 56, 128, 192])
    point = Point(
        backend=random.choice(["mpi", "mpi", "shmem"]),
        ranks=per_node + int(per_node * 10 ** random.uniform(0, 4)),
        items_per_rank=int(10 ** random.uniform(-0.5, 8)),
        item_bytes=random.choice([8, 16, 40, 408]),
        combine=random.choice(COMBINE),
    )
    message, byte = 10 ** random.uniform(-7, -4), 10 ** random.uniform(-11, -8)
    return point, replace(COSTS, ranks_per_node=per_node, message=message, byte=byte)


def test_the_model_plans_what_the_sort_plans(tmp_path):
    sources = [Path(__file__).with_name("plan.cpp"), resources.BACKENDS / "sort/plan.cpp"]
    includes = [f"-I{resources.BACKENDS}", f"-I{resources.BACKENDS / 'include'}"]
    subprocess.run(["c++", "-std=c++20", *includes, *sources, "-o", tmp_path / "plan"], check=True)
    jobs = [random_job(Random(seed)) for seed in range(1000)]
    lines = "".join(
        f"{point.ranks} {costs.nodes(point.ranks)} {costs.ranks_per_node} {point.items_per_rank} "
        f"{point.item_bytes} {point.backend == 'shmem':d} "
        f"{costs.message} {costs.byte} {COMBINE.index(point.combine)}\n"
        for point, costs in jobs
    )
    printed = subprocess.check_output([tmp_path / "plan"], input=lines, encoding="utf-8")
    plans = [tuple(map(int, line.split())) for line in printed.splitlines()]
    for job, plan in zip(jobs, plans, strict=True):
        levels = schedule(*job)
        assert (len(levels), *levels[0][1:]) == plan, job
    assert {levels for levels, *_ in plans} >= {1, 2, 3, 4}
    assert {team > 1 for _, _, team, *_ in plans} == {False, True}
    assert {packs for *_, packs in plans} == {0, 1}


@pytest.mark.parametrize("name", ["lumi", "bluewaters"])
@pytest.mark.parametrize(
    ("changes", "most"),
    [
        ({}, 1.05),
        ({"byte": 1 / 1e9}, 1.15),
        ({"byte": 1 / 0.25e9, "ranks_per_node": 8}, 1.15),
        ({"byte": 1 / 0.025e9}, 1.15),
    ],
)
def test_auto_is_near_the_best_fixed_choice_at_every_size_of_table_1(name, changes, most):
    costs = replace(Costs.of(load_machine(name)), **changes)
    for point in (point for point in TABLE_1 if point.backend in ("mpi", "shmem")):
        fixed = [
            forecast(point.model_copy(update={"levels": levels, "combine": combine}), costs).total
            for levels, combine in product(range(1, 6), ("on", "off"))
        ]
        assert forecast(point, costs).total <= most * min(fixed), point.label()
