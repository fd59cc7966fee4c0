"""The sections on the model's errors, groups of nodes, and unequal nodes."""

from collections import defaultdict

import pandas as pd

from tidesort.analysis.frame import rows
from tidesort.model import validation
from tidesort.model.predictions import TABLE_1, in_one_group, predict
from tidesort.paper.study import Study
from tidesort.report.blocks import Section, Table, Text
from tidesort.report.plots.predicted import predicted_scaling
from tidesort.schema.machines import load_machine
from tidesort.schema.records import Point, Record
from tidesort.schema.runs import read_run
from tidesort.schema.wording import count, duration, share, significant

JOINED = "-as-one"  # Ends the name of a machine whose groups are joined by ordinary links.


def table1_predicted(study: Study) -> Section:
    """Table 1 for every backend, and how far the model can be trusted."""
    file = study.data / "machines" / "bluewaters.yaml"
    if not file.is_file():
        return Section("The model")
    machine = load_machine(str(file))
    published = read_run(study.data / "published" / "bluewaters-timings.csv").records
    tests = {
        "Each published run, fitted to the others": validation.left_out(published, machine),
        f"Published runs beyond {validation.FITTED_UP_TO:,} ranks, fitted up to there": (
            validation.extrapolated(published, machine)
        ),
        "Simulated runs, not fitted to": validation.unfitted(
            study.stored_records("simulated"), machine
        ),
    }
    cells = []
    for name, residuals in tests.items():
        if ratios := sorted(residual.modelled / residual.real for residual in residuals):
            error = share(validation.median_error(residuals))
            cells.append([name, f"{len(residuals)}", error, f"{ratios[0]:.2f} to {ratios[-1]:.2f}"])
    header = ["test", "runs", "median error", "modelled over real"]
    text = (
        "The model counts each backend's messages, bytes and comparisons, and charges them at a "
        "machine's costs. Congestion between switches shows only in large runs, so it runs low "
        "on sizes far beyond those that it was fitted on."
    )
    chart = predicted_scaling([predict(machine, point) for point in TABLE_1], study.blue_waters)
    table = Table("model-errors", "The model's error on the total time.", header, cells)
    return Section("The model", [Text(text), chart, table])


def across_groups(study: Study) -> Section:
    """S(s) and E(s) from the stored simulations, beside the model's."""
    records = study.stored_records("groups")
    times = {(record.machine, record.point): record.total_s[0] for record in records}
    cells = []
    for record in records:
        if "bytes_between_groups" not in record.counts:
            continue
        file = study.data / "machines" / f"{record.machine}.yaml"
        model = predict(load_machine(str(file)), record.point)
        assert model.groups and model.speedup and model.efficiency
        groups, total = model.groups, record.total_s[0]
        speedup = times[record.machine, in_one_group(record.point, groups)] / total
        efficiency = times[record.machine + JOINED, record.point] / total
        must = record.ranks * record.items_per_rank * record.item_bytes * (groups - 1) / groups
        crossings = record.counts["bytes_between_groups"] / must
        ratios = (speedup, model.speedup, efficiency, model.efficiency, crossings)
        cells.append([record.machine, f"{groups}", duration(total), *map(significant, ratios)])
    if not cells:
        return Section("Slow links")
    caption = (
        f"The mpi backend on {count(record.ranks * record.items_per_rank)} keys, over s groups "
        "with the link figures of Groen et al. S is the speedup over one group, and E the "
        "efficiency against one group with as many ranks. The last column is the bytes that "
        "crossed between groups in the simulation, over those that had to."
    )
    header = ["machine", "s", "simulated time", "S simulated", "S modelled"]
    header += ["E simulated", "E modelled", "crossed"]
    return Section("Slow links", [Table("groups", caption, header, cells)])


def unequal_nodes(study: Study) -> Section:
    pairs: defaultdict[tuple[str, str, int], dict[bool, Record]] = defaultdict(dict)
    for record in study.stored_records("balance"):
        pairs[record.origin, record.machine, record.ranks][bool(record.balance)] = record
    cells = []
    for (origin, machine, ranks), pair in pairs.items():
        even, balanced = (pd.Series(pair[side].total_s).median() for side in (False, True))
        load = count(pair[True].items_per_rank)
        times = [duration(even), duration(balanced), significant(even / balanced)]
        cells.append([f"{origin}, {machine}", f"{ranks}", load, *times])
    caption = "One rank at half speed: even shares, against shares that follow measured speed."
    header = ["origin", "ranks", "items per rank", "even", "by speed", "gain"]
    return Section("Unequal nodes", [Table("balance", caption, header, cells)] if cells else [])


def table1_and_ours(study: Study) -> Section:
    """Every published point beside the `mpi` backend: simulated where stored, or else modelled."""
    title, file = "Table 1 beside tidesort", study.data / "machines" / "bluewaters.yaml"
    if not file.is_file():
        return Section(title)
    machine = load_machine(str(file))
    simulated = {r.point: r for r in study.stored_records("simulated") if r.machine == machine.name}
    cells = []
    for theirs in rows(study.blue_waters):
        point = Point(backend="mpi", ranks=theirs.ranks, items_per_rank=theirs.items_per_rank)
        ours = simulated.get(point) or predict(machine, point)
        bounds = ours.interval_s["total"] if ours.interval_s else ()
        size = [count(point.items_per_rank), f"{point.ranks:,}"]
        published = [significant(theirs.total_s, 4), theirs.origin]
        time = [significant(ours.total_s[0]), ours.origin, " to ".join(map(significant, bounds))]
        cells.append([*size, *published, *time, significant(theirs.total_s / ours.total_s[0], 2)])
    header = ["items per rank", "ranks", "MP-sort (s)", "its origin", "tidesort (s)", "our origin"]
    caption = (
        "Each run of the paper's Table 1 beside tidesort on the same machine. tidesort never ran "
        "on Blue Waters: its times are simulated or modelled, and so are the ratios."
    )
    return Section(
        title, [Table("table1-tidesort", caption, [*header, "interval (s)", "ratio"], cells, 0)]
    )
