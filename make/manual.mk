# The manual's pictures, from a run of docs/guide-accept.md on the test cluster. It needs root and a
# quiet machine. Each command's output is left in transcript.txt, for the excerpts in the guide.
.PHONY: pictures
pictures: setup
	@make/packages.sh $(SLURM_PACKAGES) iproute2 chromium
	mkdir -p build
	$(BIN)/pytest -m cluster tests/test_manual.py --basetemp build/guide
	$(BIN)/python -m tools.pictures build/guide/test_*0 docs
