"""The sort in an image beside the native one: `make image-race`."""

import sys
from pathlib import Path
from statistics import median

import typer

from tidesort.report.blocks import Table
from tidesort.report.formats.terminal import terminal
from tools.bench import bench

MOST = 1.05  # The image's time over the native one.
NATIVE = "native"


def race(image: Path, rounds: int = typer.Option(8, min=1), items: str = "10M") -> None:
    """Launch each entry once per round, and compare the medians of their warm sorts."""
    entries = {
        NATIVE: [],
        "image, its own launcher": ["--image", str(image), "--image-launcher", "image"],
        "image, the host's launcher": ["--image", str(image), "--image-launcher", "host"],
    }
    times: dict[str, list[float]] = {name: [] for name in entries}
    for number in range(rounds):
        # Every other round runs backwards, so that a drift of the machine favours none.
        for name in reversed(entries) if number % 2 else entries:
            record = bench("--ranks", 2, "--items", items, *entries[name])
            if not record.is_timing:
                sys.exit("This machine has fewer than two cores, so its times mean nothing.")
            times[name].append(median(record.total_s))
    caption = f"Measured: backend mpi, 2 ranks x {items} 8-byte keys, {rounds} launches of each"
    ratios = {name: median(times[name]) / median(times[NATIVE]) for name in entries}
    cells = [
        [name, *(f"{pick(own) * 1e3:.1f}" for pick in (median, min, max)), f"{ratios[name]:.3f}"]
        for name, own in times.items()
    ]
    header = ("", "median ms", "fastest", "slowest", "over native")
    print(terminal(Table("image", caption, header, cells)))
    if max(ratios.values()) > MOST:
        sys.exit(f"The image takes over {MOST} times the native time.")


if __name__ == "__main__":
    typer.run(race)
