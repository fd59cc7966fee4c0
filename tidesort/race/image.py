"""The sort in an image beside the native one: `make image-race`."""

import subprocess
import sys
from pathlib import Path
from statistics import median

import typer

from tidesort.records import Record

MOST = 1.05  # The image's time over the native one.
NATIVE = "native"


def race(image: Path, rounds: int = typer.Option(8, min=1), items: str = "10M") -> None:
    """Launch each entry once a round, and compare the medians of their warm sorts."""
    entries = {
        NATIVE: [],
        "image, its own launcher": ["--image", str(image), "--image-launcher", "image"],
        "image, the host's launcher": ["--image", str(image), "--image-launcher", "host"],
    }
    times: dict[str, list[float]] = {name: [] for name in entries}
    for number in range(rounds):
        # Every other round runs backwards, so that a drift of the machine favours none.
        for name in reversed(entries) if number % 2 else entries:
            times[name].append(_launch(["--items", items, *entries[name]]))
    print(f"Measured: backend mpi, 2 ranks x {items} 8-byte keys, {rounds} launches of each")
    print(f"{'':<28}{'median ms':>10}{'fastest':>10}{'slowest':>10}{'over native':>13}")
    ratios = {name: median(times[name]) / median(times[NATIVE]) for name in entries}
    for name, seconds in times.items():
        cells = "".join(f"{pick(seconds) * 1e3:>10.1f}" for pick in (median, min, max))
        print(f"{name:<28}{cells}{ratios[name]:>13.3f}")
    if max(ratios.values()) > MOST:
        sys.exit(f"The image takes over {MOST} times the native time.")


def _launch(flags: list[str]) -> float:
    bench = [sys.executable, "-m", "tidesort", "bench", "--ranks", "2", "--json", *flags]
    done = subprocess.run(bench, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(done.returncode)
    record = Record.model_validate_json(done.stdout)
    if not record.is_timing:
        sys.exit("This machine has fewer than two cores, so its times mean nothing.")
    return median(record.total_s)


if __name__ == "__main__":
    typer.run(race)
