# One figure for a contract: sorted bytes per second. docs/verdicts.md has the run rules.
name: score
nodes: max  # For a stated number, copy this file and write 512, or 95% of the machine.
items: 25%
repeats: 3
launches: 6
stop_at_wrong: true
