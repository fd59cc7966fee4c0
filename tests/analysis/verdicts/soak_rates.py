"""Prints how often a soak names the right host and no other: `make soak-rates`.

It exits 1 unless every run does. The folders of the runs that do not are kept.
"""

import shutil
import sys
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import Queue
from tempfile import mkdtemp

from support.cluster import CPUS, Cluster
from support.commands import tidesort
from support.soaks import bit_flips, soak, verdict, with_flaky_nic

from tidesort.schema.results import read_records

CASES = ("healthy", "nic", "memory", "send", "receive")
NODES = 4


def is_right(cluster, folder, case, run, options):
    """The fault moves to another rank with each run."""
    rank = run * 3 % (NODES * CPUS)
    host = cluster.nodes[rank // CPUS]
    flags = (
        [] if case in ("healthy", "nic") else ["--inject", f"flip:{rank}:{case}:{options.chance}"]
    )
    site = with_flaky_nic(options.library, host) if case == "nic" else {}
    folder.mkdir()
    soak(cluster, folder, "--duration", options.duration, *flags, **site)
    expected, found = (0, "") if case == "healthy" else (1, host), verdict(folder)
    intervals = [record.soaked for record in read_records(folder / "out") if record.soaked]
    sorts, wrong = (sum(getattr(i, name) for i in intervals) for name in ("sorts", "wrong_sorts"))
    print(f"  {case} {run + 1}: {wrong} of {sorts} sorts wrong; named {found[1] or 'none'}")
    if found == expected:
        shutil.rmtree(folder)
    else:
        print(f"  expected {expected}, and found {found}: see {folder}")
    return found == expected


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--duration", default="60s")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--chance", default="0.2", help="Of a flip, in each sort.")
    parser.add_argument("--clusters", type=int, default=1, help="To run side by side.")
    parser.add_argument("--library", help="A flaky NIC to preload, which reads FLAKY_HOST.")
    options, root, free = parser.parse_args(), Path(mkdtemp(prefix="soak-rates-")), Queue()
    options.library = options.library or bit_flips(root)
    sys.stdout.reconfigure(line_buffering=True)
    assert tidesort("build").returncode == 0

    def trial(case, run):
        cluster = free.get()
        try:
            return is_right(cluster, root / f"{case}-{run + 1}", case, run, options)
        finally:
            cluster.restore()
            free.put(cluster)

    with ExitStack() as stack:
        for _ in range(options.clusters):
            free.put(stack.enter_context(Cluster.running(nodes=NODES)))
        pool = stack.enter_context(ThreadPoolExecutor(options.clusters))
        runs = {c: [pool.submit(trial, c, n) for n in range(options.runs)] for c in options.cases}
        right = {case: sum(run.result() for run in own) for case, own in runs.items()}
    for case, count in right.items():
        print(f"test cluster, {options.duration}, {case}: {count} of {options.runs} runs right")
    if any(count < options.runs for count in right.values()):
        sys.exit(1)
    shutil.rmtree(root)


if __name__ == "__main__":
    main()
