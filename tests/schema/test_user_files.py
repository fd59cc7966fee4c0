"""Counts, and sweep and site files as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidesort.harness.plan.planner import Planner
from tidesort.harness.preparation import load_site
from tidesort.library.errors import InputError
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.counts import MAX_COUNT, format_count, parse_count
from tidesort.schema.records import INPUTS
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import load_sweep

CLEAN = "backends: [mpi, merge]\nranks: [1, 2]\nitems: [100000]\n"
SLURM = "scheduler: slurm\ncores_per_node: 4\nmemory_per_node: 8G\nmax_nodes: 2\n"
BOMB = "a0: &a0 [1, 1]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9)
)


def points_of(file):
    return Planner(load_sweep(file), Site()).points()


@pytest.fixture
def write(tmp_path):
    def write(content):
        file = tmp_path / "file.yaml"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(file)

    return write


@pytest.mark.parametrize("text", ["100K", "100k", "0.1m", "1e5", "100_000", " 100 K", 100_000])
def test_spellings_of_a_count(text):
    assert parse_count(text) == 100_000


@pytest.mark.parametrize(
    "text", ["", "-1", "1.5", "1,000", "1.000", "010", "1Ki", "1e99", "nan", True]
)
def test_what_is_not_a_count(text):
    with pytest.raises(ValueError, match="is not a"):
        parse_count(text)


@given(st.integers(0, MAX_COUNT))
def test_a_formatted_count_reads_back(count):
    assert parse_count(format_count(count)) == count


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "---\n# mine\n\nBackends: MPI, Merge\nRANKS: 1; 2\nitems: 1e5\ninputs:\n",
        CLEAN + 'format: "1"',
        "backends:\n- mpi\n- merge\n- mpi\nranks: [1,2]\nitems: '100 K'",
        "groups: [{backends: mpi}, {backends: merge, ranks: [1, 2]}]\nranks: [1, 2]\nitems: 100K",
    ],
)
def test_other_spellings_give_the_same_sweep(write, content):
    assert points_of(write(content)) == points_of(write(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no fields"),
        (CLEAN + "ranks: 4", "line 4: 'ranks' is given twice"),
        (CLEAN + "Ranks: 4", "'ranks' is given twice"),
        (CLEAN + "input: zipf", "Did you mean 'inputs'"),
        (CLEAN + "inputs: random", r"inputs\[0\]: .*'uniform', 'gaussian'"),
        (CLEAN + "nodes: 1", "ranks or nodes, not both"),
        (CLEAN + "levels: 9", "auto, or 1 to 8"),
        (CLEAN + "shapes: 8/16", "item bytes must be"),
        (CLEAN + "timeout: 1:30", "not a time with a unit"),
        (CLEAN + "format: 2", "format"),
        (CLEAN + "groups:\n\t- a", "Indent with spaces"),
        (f"```yaml\n{CLEAN}```", "Remove the code fence"),
        (CLEAN.replace(" ", "\xa0", 1), "ordinary space"),
        ("ranks: 1", "needs items or total_items"),
        ("ranks: [16,384]\nitems: 1", "one number or two"),
        ("ranks: 1\nitems: 100,000", "not a count"),
        ("ranks: []\nitems: 1", "at least 1 item"),
        (b"name: caf\xe9", "Save it as UTF-8"),
        ("a: " + "[" * 5000, "nested more than"),
        ("a: &a [*a]", "recursive"),
        (BOMB, "aliases expanded"),
        ("#" * 300_000, "over 256 KiB"),
        (f"ranks: {[*range(1, 300)]}\nitems: {[*range(300)]}", "over 50,000 points"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_a_wrong_sweep_is_refused_with_its_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        points_of(write(content))


def test_yaml_does_not_retype_a_sites_text(write):
    text = "account: 0123\nqos: no\nmax_time: 1:30:00\nenvironment: {A: 1.10, B: on, C: 7}"
    site = load_site(write(SLURM + text))
    assert (site.account, site.qos, site.max_time) == ("0123", "no", 5400)
    assert site.environment == {"A": "1.10", "B": "on", "C": "7"}
    assert site.memory_per_node == 8 * 2**30


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("scheduler: lsf", "'local', 'slurm', 'pbs' or 'torque'"),
        ("scheduler: slurm", "needs cores_per_node, memory_per_node, max_nodes"),
        ("account: p1", "takes no 'account'"),
        ("memory_per_node: 256", "not a size with a unit"),
        (SLURM + 'account: "a\\nb"', "may hold letters"),
        (SLURM + "nodelist: n[1-", "not a list of nodes"),
        (SLURM + "nodelist: n[1-999999999]", "more than 100,000 nodes"),
        (SLURM + "environment: {A B: 1}", "not a variable's name"),
    ],
)
def test_a_wrong_site_is_refused_with_its_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        load_site(write(content))


def test_all_stands_for_every_backend_and_input(write):
    points = points_of(write("backends: All\ninputs: all\nranks: 1\nitems: 1"))
    assert [(p.backend, p.input) for p in points] == [(b, i) for b in BACKENDS for i in INPUTS]
