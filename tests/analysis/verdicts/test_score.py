import pytest
from support.synthetic import launches, record, save

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.harness.plan.planner import Planner
from tidesort.schema.runs import Run, read_run
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import load_sweep

SITE = Site(scheduler="slurm", cores_per_node=96, memory_per_node="500GiB", max_nodes=2000)
SWEEP = load_sweep("score")
TIMES = (9, 10, 10, 10, 11, 12.5)


def scored(folder, times=TIMES, name=SWEEP.name, **changed):
    (point,) = Planner(SWEEP, SITE).points()
    records = launches(*times, **point.model_dump() | changed, nodes=2000)
    sweep = {"name": name, "launches": len(times)}
    site = SITE.model_dump(mode="json")
    return accept(
        read_run(save(folder / "run", records, [records[0].point], sweep=sweep, site=site))
    ).rate


def test_the_built_in_sweep_can_run_on_the_whole_site_and_keeps_the_rules(tmp_path):
    planner = Planner(SWEEP, SITE)
    plan = planner.plan(planner.backlog(planner.points()).pending())
    assert [job.placement.nodes for job in plan.jobs] == [2000] * len(TIMES)
    rate, quarter = scored(tmp_path), 2000 * 125 * 2**30
    assert (rate.broken_rules, rate.confidence) == ([], 1 - 2 / 2**6)
    assert (rate.bytes_per_s, *rate.interval) == pytest.approx(
        (quarter / 10, quarter / 12.5, quarter / 9)
    )


@pytest.mark.parametrize(
    ("changed", "rule"),
    [
        ({"times": TIMES[:5]}, "5 of the 6 launches"),
        ({"items_per_rank": 10**8}, "less than 25%"),
        ({"input": "sorted"}, "not uniform"),
        ({"origin": "simulated"}, "simulated"),
        ({"status": "unchecked"}, "verified"),
    ],
)
def test_a_broken_rule_is_named(tmp_path, changed, rule):
    (broken,) = scored(tmp_path, **changed).broken_rules
    assert rule in broken


def test_another_sweep_has_a_rate_but_no_score(tmp_path):
    assert scored(tmp_path, name="nightly").broken_rules is None


def test_the_interval_is_the_sign_tests():
    """Tables of it give the 6th and the 15th of 20 values, at 95.9%."""
    rate = accept(Run(launches(*(16000 / n for n in range(1, 21))))).rate
    assert (*rate.interval, rate.confidence) == pytest.approx((6, 15, 0.9586), abs=1e-4)
    assert accept(Run([record()])).rate.interval is None
