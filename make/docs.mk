# Run this after changing a flag or its help. A test fails while the page is stale.
.PHONY: commands-page
commands-page: venv
	$(BIN)/python -m tools.commands
