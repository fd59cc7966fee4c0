SWEEPS ?= 1000

# How often the verdicts are right, over many more synthetic sweeps than the tests draw.
.PHONY: verdict-rates
verdict-rates: venv
	PYTHONPATH=tests $(BIN)/python tests/analysis/verdicts/rates.py $(SWEEPS)
