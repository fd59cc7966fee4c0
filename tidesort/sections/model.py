"""The sections on the model: its predictions, its errors, and groups of nodes."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from tidesort.analysis.runs import read_run
from tidesort.analysis.study import Study
from tidesort.analysis.wording import count, duration, significant
from tidesort.document.blocks import Section, Table, Text
from tidesort.machines import load_machine
from tidesort.model import evidence
from tidesort.model.predictions import TABLE_1, in_one_group, predict
from tidesort.plots.predicted import predicted_scaling, variant
from tidesort.records import Point, Record

JOINED = "-as-one"  # Ends the name of a machine whose groups are joined by ordinary links.


def predicted(records: Sequence[Record], blue_waters: pd.DataFrame) -> Section:
    """A chart for each machine and variant. Of two predictions for a point, the later counts."""
    variants: defaultdict[tuple[str, str], dict[Point, Record]] = defaultdict(dict)
    for record in records:
        if record.origin == "modelled" and "interval_s" in (record.model_extra or {}):
            variants[record.machine, variant(record)][record.point] = record
    drawn = [predicted_scaling(list(own.values()), blue_waters) for own in variants.values()]
    return Section("Predicted", drawn)


def _stored(study: Study, name: str) -> list[Record]:
    return [record for run in study.stored(name) for record in run.records]


def table1_predicted(study: Study) -> Section:
    """Table 1 for every backend, and how far the model can be trusted."""
    file = study.data / "machines" / "bluewaters.yaml"
    if not file.is_file():
        return Section("The model")
    machine = load_machine(str(file))
    published = read_run(study.data / "published" / "bluewaters-timings.csv").records
    tests = {
        "Each published run, fitted to the others": evidence.left_out(published, machine),
        f"Published runs beyond {evidence.FITTED_UP_TO:,} ranks, fitted up to there": (
            evidence.extrapolated(published, machine)
        ),
        "Simulated runs, not fitted to": evidence.unfitted(_stored(study, "simulated"), machine),
    }
    cells = []
    for name, misses in tests.items():
        if ratios := sorted(miss.modelled / miss.real for miss in misses):
            error = f"{evidence.median_error(misses):.1%}"
            cells.append([name, f"{len(misses)}", error, f"{ratios[0]:.2f} to {ratios[-1]:.2f}"])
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
    records = _stored(study, "groups")
    times = {(record.machine, record.point): record.total_s[0] for record in records}
    cells = []
    for record in records:
        if "bytes_between_groups" not in record.counts:
            continue
        file = study.data / "machines" / f"{record.machine}.yaml"
        model = predict(load_machine(str(file)), record.point).model_extra or {}
        groups, total = model["groups"], record.total_s[0]
        speedup = times[record.machine, in_one_group(record.point, groups)] / total
        efficiency = times[record.machine + JOINED, record.point] / total
        must = record.ranks * record.items_per_rank * record.item_bytes * (groups - 1) / groups
        crossings = record.counts["bytes_between_groups"] / must
        ratios = (speedup, model["speedup"], efficiency, model["efficiency"], crossings)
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
    for record in _stored(study, "balance"):
        pairs[record.origin, record.machine, record.ranks][bool(record.balance)] = record
    cells = []
    for (origin, machine, ranks), pair in pairs.items():
        even, balanced = (pd.Series(pair[side].total_s).median() for side in (False, True))
        load = count(pair[True].items_per_rank)
        times = [duration(even), duration(balanced), significant(even / balanced)]
        cells.append([f"{origin}, {machine}", f"{ranks}", load, *times])
    caption = "One rank at half speed: even shares, against shares that follow measured speed."
    header = ["origin", "ranks", "items a rank", "even", "by speed", "gain"]
    return Section("Unequal nodes", [Table("balance", caption, header, cells)] if cells else [])
