import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import tidesort
from support.records import record, write

from tidesort.analysis.frame import timings
from tidesort.library import resources
from tidesort.library.errors import InputError
from tidesort.report.formats.files import save_frame
from tidesort.schema.imports.files import read_timings
from tidesort.schema.results import read_records
from tidesort.schema.runs import read_run

TIMERS = """FirstSort: 0.5
PmaxPmin: 0.01
findP: 0.04
LayDistr: 0.2
LaySolve: 3e-05
Exchange: 1.25
SecondSort: 0.412345
"""
JOB = (
    "Job name:\t\t4-1000\nRequested resources:\tnodes=4:ppn=16,walltime=00:10:00\n"
    "Nresolved = 63\nradix sort: 2.5\n" + TIMERS
)
TODAY = "NTask = 64\nsrc size = 1000\ndest size = 1000\nMPSort total time: 2.5\n" + TIMERS
CSV = "ranks,items_per_rank,total_s,exchange_s\n1024,100000,2.167,1.40364\n2048,1000000,1234.5,3\n"
PHASES = {
    "local_sort": [0.5],
    "splitters": [0.05],
    "layout": [0.20003],
    "exchange": [1.25],
    "finish": [0.412345],
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("import") / "input"

    def reader(text, encoding="utf-8"):
        file.write_bytes(text.encode(encoding))
        return read_timings(file)

    return reader


def through_spreadsheet(text, separator, split, mark="."):
    out = io.StringIO()
    rows = [[*re.split(split, line.replace(".", mark)), "", ""] for line in text.splitlines()]
    csv.writer(out, delimiter=separator, quoting=csv.QUOTE_ALL).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize("log", [JOB, TODAY])
def test_timers_are_summed_into_phases(read, log):
    (run,) = read(log)
    assert (run.ranks, run.items_per_rank, run.total_s, run.first_s) == (64, 1000, [2.5], 2.5)
    assert (run.phases_s, run.status) == (PHASES, "unchecked")


def test_bisection_belongs_to_splitters_and_a_log_may_hold_several_runs(read):
    second = "STAGGERED\n" + TODAY.replace("findP", "bisect0001: 0.02\nbisect0031: 0.03\nfindP")
    runs = read(TODAY + second)
    assert [(run.phases_s["splitters"], run.input) for run in runs] == [
        ([0.05], "uniform"),
        ([0.1], "ragged"),
    ]


def test_a_staggered_log_has_the_mean_share_and_not_rank_0s(read):
    log = "STAGGERED\n" + TODAY.replace("src size = 1000", "src size = 2000")
    with_total = log.replace("dest size = 1000", "csize = 64000")
    assert [read(text)[0].items_per_rank for text in (log, with_total)] == [1000, 1000]
    with pytest.raises(InputError, match="csize = ITEMS"):
        read(log.replace("dest size = 1000", ""))


@pytest.mark.parametrize(
    "form",
    [
        "   0: {}",  # srun --label
        "P0   0: {}",  # The same, in a heterogeneous job
        "[1,0]<stdout>:{}",  # Open MPI: --tag-output, --timestamp-output, both, and --xml
        "Tue Mar  4 09:59:{second:02} 2025<stdout>:{}",
        "Tue Mar  4 09:59:{second:02} 2025[1,0]<stdout>:{}",
        '<stdout rank="0">{}&#010;</stdout>',
        "[prterun-login01.cluster.example.org-1234567@1,0][nid001:4242]<stdout>: {}",
        "[0] {}",  # Hydra: -prepend-rank, and two of -prepend-pattern
        "0{}",
        "node-1/0> {}",
        "x1000c0s0b0n0.hsn.example.org 0: {}",  # PALS --label
    ],
)
def test_a_launchers_prefix_changes_nothing(read, form):
    chatter = "UCX WARN address exchange 2\n"
    for plain, output in (
        ("", "STAGGERED\n" + TODAY),
        (JOB[: JOB.index("Nres")], JOB[JOB.index("Nres") :]),
    ):
        lines = enumerate((chatter + output).splitlines())
        tagged = "".join(form.format(line, second=index) + "\n" for index, line in lines)
        assert read(plain + tagged) == read(plain + output)


SHEET = "machine,ranks,items_per_rank,total_s\nnorth,1024,100000,2.5\nnorth,2048,100000,3.25\n"


@pytest.mark.parametrize(
    "row",
    ["Total,3072,200000,5.75", "north Total,,,5.75", ",Sum:,,5.75", "Average,1536,100000,2.875",
     "Gesamt,3072,200000,5.75", ",3072,200000,5.8"],
)  # fmt: skip
def test_a_row_of_totals_is_left_out_and_said_to_be(read, row):
    with pytest.warns(UserWarning, match="left out as totals of other rows: line 4"):
        assert read(SHEET + row) == read(SHEET)


def test_a_machine_may_be_called_total(read):
    assert [run.machine for run in read(SHEET.replace("north", "Total"))] == ["Total"] * 2


@pytest.mark.parametrize("log", [JOB, TODAY])
def test_a_log_survives_windows_and_spreadsheets(read, log):
    clean = read(log)
    for encoding in ("utf-8-sig", "utf-16"):
        assert read(log.replace("\n", "\r\n"), encoding) == clean
    for separator, split, mark in ((",", r"\t+", "."), (";", r"\s+", ","), ("\t", ":", ",")):
        assert read(through_spreadsheet(log, separator, split, mark)) == clean


@pytest.mark.parametrize("log", [JOB, TODAY])
def test_a_log_cut_anywhere_is_refused(read, log):
    for length in range(len(log) - 1):
        with pytest.raises(InputError, match=r"cut off|empty|neither"):
            read(log[:length])


@pytest.mark.parametrize(
    "variant",
    [
        "Timings\r\n\r\n" + CSV.replace("\n", "\r\n,,,\r\n"),
        through_spreadsheet(CSV, ";", ",").replace(".", ","),
        CSV.replace(",", "\t"),
        "Ranks;Items per rank;Total (s);Exchange (s)\n1.024;100.000;2,167;1,40364\n"
        "2.048;1,00E+06;1.234,5;3\n",
        'ranks,items_per_rank,total_s,exchange_s\n"1,024",100K,2.167,1.40364\n'
        '2048.0,"1,000,000","1,234.5",3',
    ],
)
def test_a_csv_survives_spreadsheets(read, variant):
    assert read(variant) == read(CSV)
    assert [run.total_s for run in read(variant)] == [[2.167], [1234.5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('ranks,items_per_rank,total_s\n2,10,"2,167"\n', "line 2: total_s: the comma"),
        ("ranks,items_per_rank,total_s\n2,10,2,167\n", "more cells"),
        ("ranks,items_per_rank,total_s\n2,10,-1\n", "not a time"),
        ("ranks,items_per_rank,total_s\n2.5,10,1\n", "whole number"),
        ("ranks,items_per_rank,total_s\n0,10,1\n", "ranks is 0"),
        ("ranks,items_per_rank,total_s\n2,10\n", "cut off"),
        ("ranks,items_per_rank\n2,10\n", "no column total_s"),
        ("ranks,items_per_rank,total_s,exchange_ms\n2,10,1,5\n", "Give seconds"),
        (TODAY.replace("1.25", "125"), "damaged"),
        ("a shopping list\n", "neither"),
    ],
)
def test_the_cause_is_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from([JOB, TODAY, CSV]), st.integers(0, 200), st.text(max_size=4))
def test_damage_gives_records_or_a_message(read, text, place, noise):
    try:
        assert read(text[:place] + noise + text[place + 1 :])
    except InputError as error:
        assert "input: " in str(error)


def test_our_own_csv_comes_back(tmp_path):
    ours = [record(machine="=sum", levels=2), record(status="wrong", reason="order")]
    save_frame(timings([read_run(write(tmp_path, ours))]), tmp_path / "timings.csv")
    good, wrong = read_timings(tmp_path / "timings.csv")
    assert (good.point, good.machine, good.first_s) == (ours[0].point, "=sum", ours[0].first_s)
    assert (good.status, wrong.status) == ("unchecked", "wrong")


def test_good_files_import_beside_bad_ones_and_only_once(tmp_path):
    (tmp_path / "good.log").write_text(JOB)
    (tmp_path / "cut.log").write_text(JOB[:-40])
    files = [*tmp_path.iterdir(), resources.DATA / "published" / "bluewaters-timings.csv"]
    for added in (22, 0):
        done = tidesort("import", *files, "--out", tmp_path / "out")
        assert done.returncode == 2
        assert "cut.log: line 9: it is cut off" in done.stderr
        assert f"Added {added} records" in done.stdout
    origins = [run.origin for run in read_records(tmp_path / "out")]
    assert origins == ["measured"] + ["published"] * 21
