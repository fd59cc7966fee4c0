# The other ways to install: the package, Spack and conda. See docs/install.md.
SITE ?= local

.PHONY: dist test-install spack-check test-no-root

test: test-install

# The small package has no wheel, since its library is compiled against the MPI where it is installed.
dist: venv
	$(BIN)/python -m build --no-isolation
	$(BIN)/python -m build --no-isolation --sdist --outdir dist packages/tidesort-mpsort

test-install: setup
	$(BIN)/pytest -m install

spack-check: venv
	$(BIN)/tidesort run smoke --site "$(SITE)" --builder spack --out results/spack-check-$$(date +%s) --no-report

test-no-root:
	CONDA="$(CONDA)" tests/no_root.sh
