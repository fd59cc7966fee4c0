SWEEPS ?= 200

# How often the verdicts are right, over many more synthetic sweeps than the tests draw.
.PHONY: verdict-rates
verdict-rates: venv
	PYTHONPATH=tests $(BIN)/python tests/analysis/verdicts/rates.py $(SWEEPS)

# How often the links probe names a slow link, and no other. The test cluster needs root.
.PHONY: link-rates
link-rates: setup
	@make/packages.sh $(SLURM_PACKAGES) iproute2
	PYTHONPATH=tests $(BIN)/python tests/analysis/verdicts/link_rates.py

# How often a soak names the host that corrupts data, and no other. CLUSTERS run side by side.
# FLAKY_NIC names a library to preload in place of tests/support/bit_flips.c.
RUNS ?= 10
DURATION ?= 60s
CASES ?= healthy nic memory send receive
CLUSTERS ?= 1
.PHONY: soak-rates
soak-rates: setup
	@make/packages.sh $(SLURM_PACKAGES) iproute2
	PYTHONPATH=tests $(BIN)/python tests/analysis/verdicts/soak_rates.py --runs $(RUNS) \
	  --duration $(DURATION) --cases $(CASES) --clusters $(CLUSTERS) --library "$(FLAKY_NIC)"
