# The sort beside upstream MP-sort, which only this target installs. See docs/performance.md.
ROUNDS ?= 3

.PHONY: race
race: setup
	$(INSTALL) -r requirements-race.txt
	$(BIN)/python -m tidesort.race --rounds $(ROUNDS) $(addprefix --only ,$(ONLY))

# Our latency probe beside NetPIPE and mpi4py.bench. See docs/probes.md.
.PHONY: race-probes
race-probes: setup
	@make/packages.sh netpipe-openmpi
	$(BIN)/python -m tidesort.race.outside
