"""Our MPI probes beside two outside tools, in one run. Usage: python -m tidesort.race.outside"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from tidesort.harness import direct, launchers
from tidesort.harness.plans import Planner
from tidesort.harness.sites import load_site
from tidesort.harness.sweeps import Sweep

ROUNDS = 40
TOOLS = ("ours", "NetPIPE", "mpi4py")
SIZES = (8, 512, 32 * 1024, 512 * 1024, 2 * 1024 * 1024)


def main() -> None:
    site, sweep = load_site("local"), Sweep(ranks=[2], probes=["latency"], repeats=7)
    planner = Planner(sweep, site)
    trial = planner.trial(sweep.points(site)[0])
    job = planner.single(trial)

    def launch(*program: object) -> str:
        command = [*launchers.command(job, site), *map(str, program)]
        environment = launchers.variables(job) | os.environ
        return subprocess.check_output(
            command, env=environment, text=True, stderr=subprocess.STDOUT
        )

    micros: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        for sample in direct.launch_one(planner, trial).samples or []:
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
                # Its second column is in 2^20 bits a second, with more digits than its time.
                micros["NetPIPE", size].append(
                    8e6 * size / 2**20 / float(file.read_text().split()[1])
                )
    # A virtual machine's cores are near each other in some launches and far in others, at twice
    # the time. The median falls between the two, and the least is one lucky launch.
    print("| bytes | ours, us | MB/s | over NetPIPE's time | over mpi4py.bench's time |")
    print("| --- | --- | --- | --- | --- |")
    for size in SIZES:
        ours, *others = (quantiles(micros[tool, size])[0] for tool in TOOLS)
        ratios = " | ".join(f"{ours / other:.2f}" for other in others)
        print(f"| {size:,} | {ours:.3g} | {size / ours:,.0f} | {ratios} |")


if __name__ == "__main__":
    main()
