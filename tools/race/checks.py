"""`make race-checked`: the time of a checked sort over that of a plain one."""

from itertools import product
from statistics import median

import typer

from tidesort.cli import run_app
from tidesort.library.errors import TidesortError
from tidesort.report.blocks import Table
from tidesort.report.formats.markdown import markdown
from tools.bench import bench

MOST = 2
# Items per rank, bytes per item, and levels.
POINTS = [("100K", 8, 1), ("10M", 8, 1), ("10M", 8, 2), ("2M", 40, 1), ("100K", 1024, 1)]


def main(rounds: int = 3, ranks: int = 2) -> None:
    """Each round launches both sorts in turn, and the median of the rounds' ratios counts."""
    rows, ratios = [], []
    for backend, (items, size, levels) in product(("mpi", "shmem"), POINTS):
        point = ["--backend", backend, "--ranks", ranks, "--items", items, "--item-bytes", size]
        point += ["--levels", levels]
        pairs = [(bench(*point, "--checked"), bench(*point)) for _ in range(rounds)]
        ratios.append(median(median(a.total_s) / median(b.total_s) for a, b in pairs))
        rows.append([backend, items, str(size), str(levels), f"{ratios[-1]:.2f}"])
    header = ["backend", "items per rank", "item bytes", "levels", "checked over plain"]
    print(markdown(Table("checked", f"Measured on {ranks} ranks.", header, rows)))
    if max(ratios) > MOST:
        raise TidesortError(f"a checked sort takes over {MOST} times as long as a plain one")


if __name__ == "__main__":
    run_app(lambda: typer.run(main))
