"""`make race-auto`: the levels and combining that `auto` chooses, beside the best fixed choice."""

from itertools import product

import typer

from tidesort.cli import run_app
from tidesort.cli.output import say
from tidesort.library.errors import TidesortError
from tidesort.model.predictions import predict
from tidesort.report.blocks import Table
from tidesort.report.formats.markdown import markdown
from tidesort.schema.counts import parse_count
from tidesort.schema.machines import load_machine
from tidesort.schema.records import Point, Record
from tidesort.schema.wording import count, duration, plural
from tools.bench import bench

MOST = 1.15
# A choice that the model puts this far behind its best one is not simulated, for time's sake.
HOPELESS = 1.5


def main(
    machines: str = "bluewaters lumi", ranks: str = "256 512 1024 2048", loads: str = "1K 100K"
) -> None:
    cells = []
    sizes, counts = (map(parse_count, text.split()) for text in (ranks, loads))
    for name, size, items in product(machines.split(), sizes, counts):
        machine, auto = load_machine(name), Point(backend="mpi", ranks=size, items_per_rank=items)
        choices = product((1, 2, 3, 4), ("on", "off"))
        fixed = [auto.model_copy(update={"levels": n, "combine": on}) for n, on in choices]
        modelled = {point: predict(machine, point).total_s[0] for point in fixed}
        hopeful = [p for p in fixed if modelled[p] < HOPELESS * min(modelled.values())]
        chosen, *others = (_simulate(name, point) for point in (auto, *hopeful))
        best = min(others, key=lambda record: record.total_s)
        ratio = chosen.total_s[0] / best.total_s[0]
        cells.append(
            [name, f"{size:,}", count(items), _choice(chosen), _choice(best), f"{ratio:.2f}"]
        )
        say(" ".join(cells[-1]))
    header = ["machine", "ranks", "items per rank", "auto", "best fixed choice", "ratio"]
    print(markdown(Table("auto", "Simulated.", header, cells, labels=5)))
    if any(float(row[-1]) > MOST for row in cells):
        raise TidesortError(f"auto takes over {MOST} times the time of the best fixed choice")


def _simulate(machine: str, point: Point) -> Record:
    size = ("--ranks", point.ranks, "--items", point.items_per_rank, "--timeout", "30m")
    return bench(
        "--simulate", machine, *size, "--levels", point.levels, "--combine", point.combine or "auto"
    )


def _choice(record: Record) -> str:
    levels, combined = plural(record.counts["levels"], "level"), record.counts["combined_levels"]
    return f"{levels}, {combined} combined: {duration(record.total_s[0])}"


if __name__ == "__main__":
    run_app(lambda: typer.run(main))
