"""A machine file from a machine's own probes and runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tidesort.library.errors import InputError
from tidesort.model.fit import Observation, fit
from tidesort.model.network import Costs
from tidesort.schema import yamlfile
from tidesort.schema.machines import Machine
from tidesort.schema.records import Point, Record
from tidesort.schema.wording import plural

# The machine's field for each cost. Two are rates, where the cost is the time of one byte.
_FIELDS = {
    "latency": "latency",
    "message": "message_cost",
    "byte": "bandwidth",
    "comparison": "comparison",
    "vector_sort": "vector_sort",
    "merge": "merge",
    "copy": "copy_rate",
    "alltoall_setup": "alltoall_setup",
}
_RATES = ("byte", "copy")
_MOST_POINTS = 400


def observations(records: Sequence[Record]) -> list[Observation]:
    """The sorts that the model describes: timed, with no fault, on keys without order or ties."""
    launches: defaultdict[Point, list[Record]] = defaultdict(list)
    for record in records:
        plain = record.input in ("uniform", "gaussian") and record.items_per_rank > 0
        if record.is_timing and plain and not (record.balance or record.checked or record.inject):
            launches[record.point].append(record)
    seen = [each for each in map(Observation.of, launches.values()) if each.total > 0]
    return seen[:: len(seen) // _MOST_POINTS + 1]


def _probed(records: Sequence[Record]) -> tuple[dict[str, float], str]:
    """The network's costs from MPI's two-sided probes, and where they were taken.

    Inside a node, a put or a get is a copy that stays in one core's cache, so only sends count.
    """
    samples = [
        (record.probe, sample)
        for record in records
        if record.backend == "mpi" and not record.oversubscribed
        for sample in record.samples or []
        if (sample.operation, sample.buffer) == ("send", "reused")
    ]
    across = any(sample.where == "across nodes" for _, sample in samples)
    where = "across nodes" if across else "inside a node"
    values = defaultdict(list)
    for probe, sample in samples:
        if sample.where == where and sample.value > 0:
            values[probe].append(sample.value)
    costs = {}
    if values["rate"]:
        costs["message"] = 1e-6 / max(values["rate"])
    if values["bandwidth"]:
        costs["byte"] = 1e-6 / max(values["bandwidth"])
    if values["latency"]:
        # A ping-pong's time is the latency plus the cost of one message.
        whole = 1e-6 * min(values["latency"])
        costs["latency"] = max(whole - costs.get("message", 0), whole / 10)
    return costs, where


def calibrate(records: Sequence[Record], like: Machine, **given: int | None) -> Machine:
    """Probes set the network's costs, runs adjust what they show, and `like` gives the rest."""
    usable = [record for record in records if record.status in ("verified", "unchecked")]
    sources = sorted({f"{record.origin}, {record.machine}" for record in usable})
    if len(sources) > 1:
        raise InputError(f"the records are of several machines ({'; '.join(sources)}). Name one's")
    if any(record.origin == "modelled" for record in usable):
        raise InputError("these records are the model's own. Name measured or simulated ones")
    seen, (probed, where) = observations(usable), _probed(usable)
    if not seen and not probed:
        raise InputError(
            "there is nothing to fit: it takes probes, or sorts of uniform keys, that were not "
            "oversubscribed. Run tidesort run network, and a small sweep"
        )
    start: dict[str, Any] = dict(probed)
    costs, informed = replace(Costs.of(like), **start), set[str]()
    if seen:
        costs, informed = fit(costs, seen)

    fields: dict[str, Any] = {}
    fitted = f"Fitted to {plural(len(seen), 'point')} ({sources[0]})"
    for name, field in _FIELDS.items():
        seconds = getattr(costs, name)
        if name in informed:
            source = fitted
        elif name in probed:
            source = f"Probed {where} ({sources[0]})"
        else:
            source = f"Assumed, as on {like.name}: nothing here depends on it"
        if seconds > 0 and (name in informed or name != "alltoall_setup"):
            value = f"{1e-9 / seconds:.4g} GB/s" if name in _RATES else f"{seconds * 1e9:.4g} ns"
            fields[field] = {"value": value, "source": source}
    if "congestion" in informed:
        fields["congested_nodes"] = {"value": round(1 / costs.congestion), "source": fitted}
    counted = {
        "nodes": max(record.nodes or 1 for record in usable),
        "cores": max(-(-record.ranks // (record.nodes or 1)) for record in usable),
        "fitted_ranks": max([each.point.ranks for each in seen] or [r.ranks for r in usable]),
    }
    for name, most in counted.items():
        source = "Given" if given.get(name) else "The most in any run"
        fields[name] = {"value": given.get(name) or most, "source": source}
    fields["topology"] = {"value": "flat", "source": "Assumed"}
    return yamlfile.validate({"name": usable[0].machine, **fields}, Machine, "the fitted machine")
