# The sort beside its last release, the floor, and upstream MP-sort, which only this target
# installs. ONLY="re-sort floor" keeps the rows with those words. See docs/algorithm.md.
.PHONY: race
race: setup
	$(INSTALL) -r requirements-race.txt
	$(BIN)/python -m tools.race $(addprefix --rounds ,$(ROUNDS)) $(addprefix --only ,$(ONLY))

# Our latency probe beside NetPIPE and mpi4py.bench. See docs/diagnosis.md.
.PHONY: race-probes
race-probes: setup
	@make/packages.sh netpipe-openmpi
	$(BIN)/python -m tools.race.probes

# A checked sort beside a plain one. See docs/diagnosis.md.
.PHONY: race-checked
race-checked: setup
	$(BIN)/python -m tools.race.checks $(addprefix --rounds ,$(ROUNDS))

# What `auto` chooses, beside the best fixed choice, under SimGrid. See docs/simulation.md.
.PHONY: race-auto
race-auto: setup
	$(BIN)/python -m tools.race.choices

# Orders, groups, matches and quantiles beside plain sorts and pandas. See docs/python.md.
.PHONY: race-order
race-order: setup
	$(BIN)/python -m tools.race.orders $(addprefix --only ,$(ONLY))
