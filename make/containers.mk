# The Apptainer images. See docs/containers.md.
MPI ?= openmpi
IMAGES ?= build/images
IMAGE_FLAGS ?=
APPTAINER_BUILD ?= apptainer build
IMAGE_ROUNDS ?= 8

REVISION = $(shell git describe --always --dirty 2>/dev/null || echo unknown)
files_in = $(shell find $(1) -type f -not -path '*/__pycache__/*')
build_image = mkdir -p $(@D) && \
	$(APPTAINER_BUILD) --force --build-arg REVISION=$(REVISION) $(IMAGE_FLAGS) $(1) $@ $<

.PHONY: image figures-image test-containers image-race

image: $(IMAGES)/tidesort-$(MPI).sif
figures-image: $(IMAGES)/tidesort-figures.sif

$(IMAGES)/tidesort-figures.sif: containers/figures.def pyproject.toml requirements.txt \
		$(call files_in,tidesort analysis data paper/*.typ)
	$(call build_image)

$(IMAGES)/tidesort-%.sif: containers/bench.def $(call files_in,backends)
	$(call build_image,--build-arg MPI=$*)

test-containers: setup $(foreach name,openmpi figures mpich,$(IMAGES)/tidesort-$(name).sif)
	@make/packages.sh $(SLURM_PACKAGES) mpich
	TIDESORT_IMAGES=$(abspath $(IMAGES)) $(BIN)/pytest -m containers

# Timings: run it on a quiet machine.
image-race: setup $(IMAGES)/tidesort-openmpi.sif
	$(BIN)/python -m tools.race.image $(IMAGES)/tidesort-openmpi.sif --rounds $(IMAGE_ROUNDS)
