# The harness under a real Slurm: on loopback, or on separate hosts in network namespaces.
SLURM_PACKAGES := slurmctld slurmd slurm-client munge
CRAY_LIKE_TESTS := tests/harness/launch/test_cray_like.py

.PHONY: smoke test-slurm test-cluster test-cluster-short test-cray-like

smoke: setup
	$(BIN)/tidesort run smoke --no-report

test-slurm: setup
	@make/packages.sh $(SLURM_PACKAGES)
	$(BIN)/pytest -m slurm --ignore=$(CRAY_LIKE_TESTS)

test-cluster: setup
	@make/packages.sh $(SLURM_PACKAGES) iproute2
	$(BIN)/pytest -m cluster

test-cluster-short: setup
	@make/packages.sh $(SLURM_PACKAGES) iproute2
	$(BIN)/pytest -m "cluster and not long"

# The nearest thing to a Cray: MPICH under srun alone, with no mpirun or oshcc on the path.
test-cray-like: setup
	@make/packages.sh $(SLURM_PACKAGES) mpich libmpich-dev
	$(BIN)/pytest -m slurm $(CRAY_LIKE_TESTS)
