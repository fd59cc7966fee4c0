import numpy as np
import pytest
from support.synthetic import launches, nodes, record, sweep

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.analysis.verdicts.proposal import proposed_rules
from tidesort.library.errors import InputError
from tidesort.schema.limits import limits_text, read_limits
from tidesort.schema.runs import Run

RUN = Run(
    [
        *launches(0.9, 1.0, 1.1, ranks=2, items_per_rank=1000),
        *launches(1.25, 1.25, ranks=6, items_per_rank=1000),
        *launches(0.5, ranks=8, items_per_rank=250),
    ]
)


@pytest.fixture
def limits(tmp_path):
    def read(text):
        (tmp_path / "limits.yaml").write_text(text)
        return read_limits(tmp_path / "limits.yaml")

    return read


@pytest.mark.parametrize(
    ("where", "name", "value", "met", "missed"),
    [
        ("ranks: 2", "max_time_s", 1.0, "1", "0.99"),
        ("ranks: 6", "min_items_per_s", 4800, "4.8K", "5e3"),
        ("ranks: 6", "min_bytes_per_s", 38400, "38_400", "39k"),
        ("items_per_rank: 1K", "min_weak_efficiency", 0.8, "79%", "0.81"),
        ("ranks: 8", "min_strong_efficiency", 0.5, "0.5", "51 %"),
        ("Ranks: 2, backend: MPI", "max_spread", 0.1, "11%", "9%"),
    ],
)
def test_each_limit(limits, where, name, value, met, missed):
    for limit, status in ((met, 0), (missed, 1)):
        result = accept(RUN, limits(f"limits: [{{where: {{{where}}}, {name}: {limit}}}]"))
        assert [check.value for check in result.checks] == [pytest.approx(value)]
        assert result.exit_status == status


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("where: {ranks: 64}, max_time_s: 9", "no timed point"),
        ("where: {origin: simulated}, max_time_s: 9", "no timed point"),
        ("max_spread: 50%", "two launches"),
        ("where: {ranks: 2}, min_weak_efficiency: 1%", "fewer ranks"),
    ],
)
def test_a_limit_without_evidence_fails(limits, rule, reason):
    result = accept(RUN, limits(f"limits: [{{{rule}}}]"))
    assert result.exit_status == 1
    assert reason in result.unshown[0].reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("limits: [{max_time: 1}]", "Did you mean 'max_time_s'"),
        ("limits: [{where: {ranks: 2}}]", "sets no limit"),
        ("limits: [{max_spread: 5}]", "Write 5% or 500%"),
        ("limits: [{max_spread: nan}]", "out of range"),
        ("limits: [{max_time_s: -1}]", "greater than 0"),
        ("limits: [{where: {backend: quick}, max_time_s: 1}]", "'shmem'"),
        ("format: 2", "format"),
        ("format: 1\nlimits:\n", "sets no limit"),
    ],
)
def test_wrong_files(limits, text, message):
    with pytest.raises(InputError, match=message):
        limits(text)


def test_written_limits_pass_their_like_and_fail_a_slower_run(limits):
    rng = np.random.default_rng(1)
    written = limits(limits_text(proposed_rules(accept(sweep(rng)).measures), 0.2))
    assert [accept(sweep(rng), written).exit_status for _ in range(10)] == [0] * 10
    slower = [
        each.model_copy(update={"total_s": [each.total_s[0] * 1.3]}) for each in sweep(rng).records
    ]
    missed = {check.name for check in accept(Run(slower), written).checks if not check.holds}
    assert missed == {"max_time_s", "min_items_per_s"}


def test_a_run_meets_its_own_limits_with_no_margin(limits):
    odd = [record(3, binding="none"), record(4, machine="010"), record(0, items_per_rank=0)]
    run = Run([*RUN.records, *odd])
    result = accept(run, limits(limits_text(proposed_rules(accept(run).measures, margin=0), 0.2)))
    assert result.exit_status == 0
    assert {"min_weak_efficiency", "min_strong_efficiency"} <= {c.name for c in result.checks}


def test_a_run_must_be_whole_and_right():
    assert accept(RUN).exit_status == 0
    assert accept(Run([*RUN.records, record(status="wrong")])).exit_status == 1
    assert accept(Run(RUN.records, [record(ranks=64).point])).exit_status == 1
    assert accept(Run([record(status="skipped")])).exit_status == 1


def on(hosts, time=1.0, **fields):
    return record(time, nodes=len(hosts), environment={"hosts": list(hosts)}, **fields)


def test_one_slow_node_of_four_is_named_with_its_phase():
    slow = on("c", 1.5, shares=np.array([1.0, 0.02, 0.001, 0.279, 0.2]) / 1.5)
    result = accept(Run([on("a", 1), on("b", 1.03), slow, on("d", 0.98)]))
    assert [(each.hosts, each.phase) for each in result.hosts.outliers] == [(("c",), "local_sort")]
    assert result.exit_status == 1


def test_fast_and_barely_slow_nodes_are_not_named(limits):
    run = Run([*map(on, "abcde"), on("f", 1.08), on("g", 0.5)])
    assert accept(run).hosts.outliers == []
    (outlier,) = accept(run, limits("host_tolerance: 5%")).hosts.outliers
    assert outlier.hosts == ("f",)


def test_groups_are_judged_among_groups():
    groups = [on("ab", 2), on("cd", 2.02), on("ef", 3), on("gh", 1.98)]
    outliers = accept(Run([*map(on, "abcdefgh"), *groups])).hosts.outliers
    assert [each.hosts for each in outliers] == [("e", "f")]


def test_many_slow_nodes_do_not_hide_each_other():
    run, bad = nodes(np.random.default_rng(2), size=200, slow=20, spread=0.01)
    assert {each.hosts[0] for each in accept(run).hosts.outliers} == bad


def test_nodes_without_a_timing_were_never_tested():
    records = [on(["a.cluster"]), on("b", status="skipped"), on("c", oversubscribed=True)]
    result = accept(Run(records, hosts=["a", "b", "c", "d"]))
    assert result.hosts.untested == ["b", "c", "d"]
    assert result.exit_status == 1
