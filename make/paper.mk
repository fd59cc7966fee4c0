# The notebooks, the PDF, and the reference runs that they read. See docs/paper.md.
PAPER := $(BIN)/python -m tidesort.paper
REFERENCE_SWEEPS := local bluetides strong network

# Recipes read these two from the environment, so that a path may hold spaces and quotes.
export RESULTS OUT

.PHONY: figures paper readme-figure reference message-sizes

figures: venv
	@$(PAPER) figures $(sort $(wildcard analysis/*.py)) --results "$$RESULTS" \
	  --out "$${OUT:-$${RESULTS:-build}/figures}"

paper: venv
	@$(PAPER) paper paper "$${OUT:-$${RESULTS:-paper}}/report.pdf" --results "$$RESULTS"

readme-figure: venv
	$(PAPER) figures analysis/figure1.py analysis/simulated.py --out build/figures
	cp build/figures/figure1.png docs/figure1.png
	cp build/figures/scale-simulated-bluewaters.png docs/scale.png

# Timings: run it on a quiet machine.
reference: setup
	rm -rf build/reference
	set -e; for sweep in $(REFERENCE_SWEEPS); do \
	  $(BIN)/tidesort run $$sweep --out build/reference/$$sweep --no-report; \
	  $(DATA) reference build/reference/$$sweep data/reference/$$sweep; \
	done

# Counts, which any machine repeats. On 64 ranks these loads give the mean message sizes of the
# paper's three examples: 0.625, 62.5 and 125 items.
message-sizes: setup
	mkdir -p build
	set -e; for items in 40 4000 8000; do \
	  $(BIN)/tidesort bench --backend paper --ranks 64 --items $$items --repeats 1 \
	    --message-sizes --json; \
	done > build/message-sizes.jsonl
	$(DATA) reference build/message-sizes.jsonl data/reference/message-sizes --no-times
