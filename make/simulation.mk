# The stored simulations, up to 160,000 ranks. See docs/simulation.md for their time and memory.
.PHONY: simulated
simulated: setup
	$(BIN)/tidesort run levels --site sim-bluewaters --out build/simulated --resume --no-report
	$(DATA) reference build/simulated data/reference/simulated

# Slow ranks and slow links. `balance` takes timings, so run it on a quiet machine.
EXPERIMENTS ?= traces groups wire balance

.PHONY: experiments
experiments: setup
	$(DATA) experiments $(EXPERIMENTS)
