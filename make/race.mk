# The sort beside upstream MP-sort, which only this target installs. See docs/algorithm.md.
ROUNDS ?= 3

.PHONY: race
race: setup
	$(INSTALL) -r requirements-race.txt
	$(BIN)/python -m tools.race --rounds $(ROUNDS) $(addprefix --only ,$(ONLY))

# Our latency probe beside NetPIPE and mpi4py.bench. See docs/diagnosis.md.
.PHONY: race-probes
race-probes: setup
	@make/packages.sh netpipe-openmpi
	$(BIN)/python -m tools.race.probes
