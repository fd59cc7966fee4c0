"""A pass needs evidence for each thing that it claims, and a verdict is written whole."""

import json
import resource
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from support.commands import run, saved, tidesort
from support.synthetic import launches, probed, record, save

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.cli import accept as accept_command
from tidesort.cli.output import write
from tidesort.cli.report import report_on
from tidesort.cli.sweeping import summarise
from tidesort.library.errors import InputError
from tidesort.report.verdicts.acceptance import acceptance_document
from tidesort.schema.limits import Limits
from tidesort.schema.manifest import Manifest
from tidesort.schema.runs import Run, read_run
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep

POINT = record().point


def on(host, time=1.0, **fields):
    return record(time, environment={"hosts": [host]}, **fields)


def manifest(hosts=None, once=None, memory="8 GiB", **sweep):
    sweep = Sweep(**{"ranks": [2], "items": [1000], "launches": 3} | sweep)
    site = Site(memory_per_node=memory)
    return Manifest(sweep=sweep, site=site, points=[POINT], hosts=hosts, once=once)


@pytest.mark.parametrize(
    ("statuses", "bad"),
    [
        ("verified wrong verified", ["b"]),
        ("wrong wrong verified", ["a", "b"]),
        ("verified verified failed", ["c"]),
        ("wrong wrong wrong", []),
        ("wrong wrong failed", []),
    ],
)
def test_a_node_that_goes_wrong_alone_is_bad_unless_all_its_peers_do(statuses, bad):
    by_host = dict(zip("abc", statuses.split(), strict=True))
    records = [on(f"{host}.cluster", status=status) for host, status in by_host.items()]
    found = accept(Run(records, [POINT], list(by_host)))
    assert (found.bad_hosts, found.exit_status) == (bad, 1)
    assert all(by_host[host] == "failed" and not bad for host in found.hosts.untested)
    assert ("faulty host" in acceptance_document(found).headline.text) == bool(bad)


def test_a_wrong_set_of_nodes_names_none_of_them():
    pair = record(status="wrong", ranks=4, environment={"hosts": ["a", "b"]})
    assert accept(Run([*map(on, "abc"), pair])).bad_hosts == []


@pytest.mark.parametrize(
    ("first", "then", "setting"),
    [
        ({}, {"launches": 2}, "launches"),
        ({}, {"repeats": 1}, "repeats"),
        ({}, {"once": [POINT]}, "points with several launches"),
        ({"hosts": ["a", "b"]}, {"hosts": ["a", "c"]}, "nodes to test"),
        ({"hosts": ["a", "b"]}, {}, "nodes to test"),
        ({"name": "score"}, {"name": "score", "memory": "1 GiB"}, "memory_per_node"),
        ({"duration": "8h", "launches": 1}, {"duration": "1h", "launches": 1}, "seconds of soak"),
    ],
)
def test_a_cut_is_kept_through_later_resumes(first, then, setting):
    cut = manifest(**then)
    cut.cuts = cut.cuts_from(manifest(**first))
    assert [each.setting for each in cut.cuts] == [setting]
    assert manifest(**then).cuts_from(cut) == cut.cuts


def test_asking_for_as_much_again_or_more_is_no_cut():
    cut = manifest(launches=2)
    cut.cuts = cut.cuts_from(manifest())
    assert manifest().cuts_from(cut) == manifest(launches=9, repeats=9).cuts_from(cut) == []


def test_a_sweep_that_resume_cut_down_is_accepted_only_in_part(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "sweep.json").write_text(manifest().model_dump_json(exclude_none=True))
    (out / "records.jsonl").write_text("".join(f"{each.line()}\n" for each in launches(1, 1)))
    done = run(None, out, "--resume", "--launches", "2")
    assert done.returncode == 0, done.stderr
    assert acceptance_document(accept(read_run(out))).data["verdict"] == "accepted in part"
    assert tidesort("accept", out, "--strict", "--markdown", tmp_path / "a.md").returncode == 1
    assert "cut down when it was resumed: launches from 3 to 2." in (tmp_path / "a.md").read_text()


@pytest.mark.parametrize(
    ("records", "hosts", "rules"),
    [
        (launches(1, 1), [], ["No result"]),
        (launches(1, 1, status="unchecked"), [], []),
        ([on("a"), on("b")], ["a", "b"], ["No result", "Every node"]),
        ([*map(on, "abc")], [], ["No result", "No node"]),
    ],
)
def test_the_document_lists_only_the_rules_that_were_checked(tmp_path, records, hosts, rules):
    folder = save(tmp_path / "run", records, hosts=hosts)
    with pytest.raises(accept_command.Exit):
        accept_command.command(folder, markdown=tmp_path / "a.md")
    text = (tmp_path / "a.md").read_text()
    every = ["No result", "No point of", "Every limit", "Every node", "No node", "No link"]
    assert [rule for rule in every if f"| {rule} " in text] == rules
    assert ("not verified" in text) == (not rules)


def test_a_limit_is_not_met_for_a_point_without_a_time():
    found = Run([record(), record(ranks=64, oversubscribed=True)])
    for where, status in (({}, 1), ({"ranks": 2}, 0)):
        limits = Limits.model_validate({"limits": [{"where": where, "max_time_s": 2}]})
        assert accept(found, limits).exit_status == status


def test_a_simulated_launch_does_not_stand_in_for_a_measured_one():
    assert Run([record(), record(origin="simulated")], [POINT], launches=2).in_state("missing")


@pytest.mark.parametrize(
    "fields",
    [
        {"total_s": [1, 0]},
        {"total_s": [1e-300]},
        {"total_s": [1e308]},
        {"total_s": [1e308], "origin": "simulated"},
        {"total_s": [0], "origin": "modelled", "status": "unchecked"},
        {"first_s": 1e9},
        {"phases_s": {"exchange": [1e308]}},
        {"ranks": 10**400},
        {"unit": "us", "samples": [probed().samples[0].model_dump() | {"value": 0}]},
        {"unit": "MB/s", "samples": [probed().samples[0].model_dump() | {"value": 1e308}]},
    ],
)
def test_an_impossible_value_is_refused_with_its_line(tmp_path, fields):
    (tmp_path / "records.jsonl").write_text(json.dumps(record().model_dump() | fields) + "\n")
    with pytest.raises(InputError, match="line 1: "):
        read_run(tmp_path)


@pytest.mark.parametrize(
    "copies",
    [
        launches(0.001, 9, launch="a"),
        launches(0.001, 9, launch="a", status="unchecked"),
        [probed(factor, launch="a") for factor in (1, 2)],
        [on(host, launch="a") for host in "ab"],
    ],
)
def test_copies_of_a_launch_with_different_results_are_refused_in_either_order(copies):
    for records in (copies, copies[::-1]):
        with pytest.raises(InputError, match="twice, with different results"):
            Run(records)


def test_a_lost_copy_does_not_hide_a_failed_one():
    copies = [record(launch="a", status="failed", failed_nodes=nodes) for nodes in (None, ["n"])]
    assert Run(copies).in_state("failed") == Run(copies[::-1]).in_state("failed") != []


@pytest.mark.parametrize("time", [1, 2])
def test_a_run_that_is_right_says_when_accept_will_fail(tmp_path, capsys, time):
    screened = Run([*map(on, "abcd"), on("e", time)], [POINT], list("abcde"))
    summarise(manifest(screen=True), screened, tmp_path, None)
    assert ("will fail: 1 outlying host (e)" in capsys.readouterr().err) == (time == 2)


def test_a_log_ends_with_the_summary_and_not_with_the_reports_verdict(tmp_path):
    folder = save(tmp_path / "out", [*map(on, "abcd"), on("e", 2)], [POINT], hosts=list("abcde"))
    log = tmp_path / "log"
    with log.open("a") as out, log.open("a") as err, redirect_stdout(out), redirect_stderr(err):
        report_on(folder, as_json=False)
        summarise(manifest(screen=True), read_run(folder), folder, None)
    *earlier, last = log.read_text().splitlines()
    assert any("Not accepted" in line for line in earlier)
    assert "will fail: 1 outlying host (e)" in last


@pytest.mark.parametrize("flag", ["--write-limits", "--junit", "--json"])
def test_a_full_disk_is_one_line_and_leaves_no_part_of_a_file(tmp_path, flag):
    folder, out = save(tmp_path / "run", launches(1, 1)), tmp_path / "out"
    out.mkdir()
    if flag == "--junit":
        (out / "file").write_text("old")
    before = {file: file.read_text() for file in out.iterdir()}
    with (tmp_path / "printed").open("w") as printed:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "tidesort", "accept", folder, flag]
            + ([] if flag == "--json" else [out / "file"]),
            stdout=printed if flag == "--json" else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
            check=False,
        )
    (line,) = done.stderr.splitlines()
    assert (done.returncode, line.startswith("tidesort: cannot write")) == (2, True)
    assert {file: file.read_text() for file in out.iterdir()} == before


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    file, link = saved(tmp_path / "file"), tmp_path / "link"
    file.chmod(0o600)
    link.symlink_to(file)
    write(link, "new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_file_behind_an_open_descriptor_is_added_to(tmp_path):
    with (tmp_path / "log").open("a") as log:
        print("before", file=log, flush=True)
        write(Path(f"/dev/fd/{log.fileno()}"), "verdict\n")
        print("after", file=log)
    assert (tmp_path / "log").read_text().split() == ["before", "verdict", "after"]
