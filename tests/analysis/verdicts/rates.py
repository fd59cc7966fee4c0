"""`make verdict-rates`: how often the verdicts are right, over many synthetic sweeps."""

import sys

from support.synthetic import (
    change_found_rate,
    false_change_rate,
    found_rate,
    screened_rate,
    unchanged_statuses,
)

from tidesort.report.blocks import Table
from tidesort.report.formats.terminal import terminal


def main(sweeps):
    cells = []
    for each in (1, 2, 3, 5, 8):
        calm = unchanged_statuses(sweeps, 101, launches=each)
        strays = unchanged_statuses(sweeps, 102, launches=each, strays=0.05)
        found = found_rate(sweeps, 103, launches=each)
        cells.append([str(each), *(f"{rate:.2%}" for rate in (calm[1], strays[1], calm[0], found))])
    caption = f"{sweeps} synthetic sweeps per cell: 20 points, 3% noise between launches"
    header = ["launches", "false regression", "with strays", "unchanged exits 0", "20% found"]
    print(terminal(Table("rates", caption, header, cells, labels=0)))
    screens = max(1, sweeps // 4)
    print(f"{screens} screens of 2,000 nodes: {screened_rate(screens, 104):.2%} exactly right")


def histories(trials):
    cells = []
    for noise, shared in (("each point's own", False), ("shared by all points", True)):
        false = (false_change_rate(trials, 106 + strays, shared, strays) for strays in (0, 2))
        rates = (change_found_rate(trials, 105, shared), *false)
        cells.append([noise, *(f"{rate:.2%}" for rate in rates)])
    header = ["noise between nights", "10% change found", "false change", "with two slow nights"]
    print(terminal(Table("changes", f"{trials} synthetic histories per cell", header, cells)))


if __name__ == "__main__":
    main(int(sys.argv[1]))
    histories(2 * int(sys.argv[1]))
