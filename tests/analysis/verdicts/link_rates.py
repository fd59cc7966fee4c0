"""Prints the rates in docs/diagnosis.md, and exits 1 if a target is missed: `make link-rates`."""

import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from support.cluster import Cluster
from support.links import named, on_cluster, own_link, shape, simulated

RUNS = 10
# Each case's slow ways, and the fewest runs that must be exactly right.
CASES = {
    "healthy": ((), RUNS),
    "half speed": (("out", "in"), RUNS - 1),
    "half speed, sending only": (("out",), RUNS - 1),
    "half speed, receiving only": (("in",), RUNS - 1),
}


def is_right(record, expected):
    if (found := named(record)) != expected:
        print(f"  expected {expected}, and found {found}")
    return found == expected


def meets(case, right, least):
    print(f"{case}: {right} of {RUNS} runs exactly right; the target is {least}", flush=True)
    return right >= least


def simulated_trials(folder):
    draw = random.Random(1)
    for topology in ("flat", "torus"):
        right = 0
        for _ in range(RUNS):
            halved = draw.sample(range(256), 3)
            record = simulated(folder, 256, halved, topology=topology)
            right += is_right(record, {own_link(f"node{node}") for node in halved})
        yield meets(f"simulated, {topology}, {record.links.rounds} rounds", right, RUNS)


def cluster_trials(folder):
    with Cluster.running(nodes=4) as cluster:
        for case, (ways, least) in CASES.items():
            right = 0
            for run in range(RUNS):
                node = cluster.nodes[run % 4]
                shape(cluster, node, ways)
                expected = {own_link(node, ways)} if ways else set()
                right += is_right(on_cluster(cluster, folder), expected)
            yield meets(f"test cluster, {case}", right, least)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        met = [*simulated_trials(Path(name)), *cluster_trials(Path(name))]
    sys.exit(not all(met))
