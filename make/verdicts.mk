SWEEPS ?= 1000

# How often the verdicts are right, over many more synthetic sweeps than the tests draw.
.PHONY: verdict-rates
verdict-rates: venv
	PYTHONPATH=tests $(BIN)/python tests/analysis/verdicts/rates.py $(SWEEPS)

# How often the links probe names a slow link, and no other. The test cluster needs root.
.PHONY: link-rates
link-rates: setup
	@make/packages.sh $(SLURM_PACKAGES) iproute2
	PYTHONPATH=tests $(BIN)/python tests/analysis/verdicts/link_rates.py
