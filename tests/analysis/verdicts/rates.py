"""`make verdict-rates`: how often the verdicts are right, over many synthetic sweeps."""

import sys

from support.synthetic import (
    change_found_rate,
    found_rate,
    history_statuses,
    screened_rate,
    unchanged_statuses,
)

from tidesort.report.blocks import Table
from tidesort.report.formats.terminal import terminal

NOISES = {
    "each point's own": {},
    "shared by all points": {"shared": True},
    "two nights twice as slow": {"strays": 2},
    "one night in 5 lost": {"lost": 0.2},
    **{
        f"two modes, {share:.0%} slow": {"modes": share, "launches": 1}
        for share in (0.05, 0.25, 0.4)
    },
}


def sweeps(trials):
    cells = []
    for each in (1, 2, 3, 5, 8):
        calm = unchanged_statuses(trials, 101, launches=each)
        strays = unchanged_statuses(trials, 102, launches=each, strays=0.05)
        modes = unchanged_statuses(trials, 107, launches=each, strays=0.25, stray=1.3, noise=0.01)
        rates = (calm[1], strays[1], modes[1], calm[0], found_rate(trials, 103, launches=each))
        cells.append([str(each), *(f"{rate:.1%}" for rate in rates)])
    caption = f"{trials} synthetic sweeps per cell: 20 points, 3% noise between launches"
    header = ["launches", "false regression", "with strays", "with two modes, 1% noise"]
    header += ["unchanged exits 0", "20% found"]
    print(terminal(Table("rates", caption, header, cells, labels=0)))
    screens = max(1, trials // 4)
    print(f"{screens} screens of 2,000 nodes: {screened_rate(screens, 104):.1%} exactly right")


def histories(trials):
    cells = []
    for name, noise in NOISES.items():
        steady = history_statuses(trials, 106, **noise)
        drifts = (history_statuses(trials, 108, drift, **noise)[1] for drift in (0.03, 0.08))
        rates = (steady[1], steady[3], change_found_rate(trials, 105, 0.12, **noise), *drifts)
        cells.append([name, *(f"{rate:.1%}" for rate in rates)])
    header = ["noise", "false regression", "unchanged exits 3", "12% found on its night"]
    header += ["3% drift exits 1", "8% drift exits 1"]
    print(terminal(Table("changes", f"{trials} synthetic histories per cell", header, cells)))


if __name__ == "__main__":
    sweeps(int(sys.argv[1]))
    histories(max(1, int(sys.argv[1]) // 2))
