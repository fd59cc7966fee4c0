"""Our MPI probes beside two outside tools, in one run. Usage: python -m tools.race.probes

The target is to be within 20% of either tool. Each is taken at the lower quartile of its launches:
on a virtual machine they have a fast and a slow mode, and the median may land in either.
"""

import re
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from tidesort.cli.output import say
from tidesort.harness import direct
from tidesort.harness.plan.planner import Planner
from tidesort.report.blocks import Table
from tidesort.report.formats.markdown import markdown
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep
from tools.race.entries import launch_like

ROUNDS = 40
TOOLS = ("ours", "NetPIPE", "mpi4py")
SIZES = (8, 512, 32 * 1024, 512 * 1024, 2 * 1024 * 1024)


def main() -> None:
    planner = Planner(Sweep(ranks=[2], probes=["latency"], repeats=7), Site())
    trial = planner.trial(planner.points()[0])
    launch = partial(launch_like, planner.single(trial))

    micros: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        for sample in direct.launch_one(planner, trial, say).samples or []:
            if (sample.operation, sample.buffer) == ("send", "reused"):
                micros["ours", sample.bytes].append(sample.value)
        table = launch(
            sys.executable, "-m", "mpi4py.bench", "pingpong", "-m", 8, "-n", SIZES[-1], "-l", 200
        )
        for size, seconds in re.findall(r"^\s*(\d+)\s+[\d.]+\s+\|\s+(\S+)", table, re.MULTILINE):
            micros["mpi4py", int(size)].append(float(seconds) * 1e6)
        with TemporaryDirectory() as folder:
            file = Path(folder) / "netpipe"
            for size in SIZES:
                launch("NPopenmpi", "-l", size, "-u", size, "-p", 0, "-o", file)
                # Its second column is in 2^20 bits per second, with more digits than its time.
                micros["NetPIPE", size].append(
                    8e6 * size / 2**20 / float(file.read_text("utf-8").split()[1])
                )
    # A virtual machine's cores are near each other in some launches and far in others, at twice
    # the time. The median falls between the two, and the least is one lucky launch.
    cells = []
    for size in SIZES:
        ours, *others = (quantiles(micros[tool, size])[0] for tool in TOOLS)
        ratios = (f"{ours / other:.2f}" for other in others)
        cells.append([f"{size:,}", f"{ours:.3g}", f"{size / ours:,.0f}", *ratios])
    header = ["bytes", "ours, us", "MB/s", "over NetPIPE's time", "over mpi4py.bench's time"]
    print(
        markdown(Table("probes", f"Measured: lower quartiles of {ROUNDS} launches.", header, cells))
    )


if __name__ == "__main__":
    main()
