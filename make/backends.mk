# The C and C++: its tests, plain and under the sanitizers, and its linters.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CONDA ?= micromamba
NATIVE_SOURCES = $(shell git ls-files '*.c' '*.h' '*.cpp' '*.hpp')
CTEST := ctest --output-on-failure --no-tests=error

# $(call configure,FOLDER,OPTIONS), and the same followed by the build.
configure = cmake -S backends -B build/$(1) --log-level=WARNING -DTIDESORT_TESTS=ON $(2)
compile = $(call configure,$(1),-DTIDESORT_DRIVER=OFF $(2)) && \
	cmake --build build/$(1) --parallel $(JOBS) -- --silent

.PHONY: test-backends test-sanitized test-large-backends test-mpich test-conda
.PHONY: lint-backends

test: test-backends
test-large: test-large-backends
lint: lint-backends

test-backends: packages
	$(call compile,tests,-DTIDESORT_TEST_THREADS=ON)
	rm -rf build/tests/reports
	$(CTEST) --test-dir build/tests -E large
	backends/tests/check_skips.sh build/tests/reports/*.xml

# Open MPI's symmetric heap has a fixed address, which by default is in ASan's shadow memory.
test-sanitized: packages
	$(call compile,sanitized,-DTIDESORT_SANITIZE=ON -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_CXX_FLAGS="-O1 -g1" -DTIDESORT_TEST_RANKS="2;7")
	OMPI_MCA_sshmem_base_start_address=0x200000000000 $(CTEST) --test-dir build/sanitized -E large

test-large-backends: packages
	$(call compile,tests)
	$(CTEST) --test-dir build/tests -R large

# MPICH spins while it waits, so ranks that share a core crawl.
test-mpich: packages
	@make/packages.sh mpich libmpich-dev
	$(call compile,mpich,-DMPI_CXX_COMPILER=mpicxx.mpich \
		-DMPIEXEC_EXECUTABLE="$$(command -v mpiexec.mpich)" \
		-DTIDESORT_SHMEM=OFF -DTIDESORT_FORTRAN=OFF -DTIDESORT_TEST_RANKS="1;2")
	$(CTEST) --test-dir build/mpich -E large

build/conda-env:
	$(CONDA) create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge \
		openmpi libhwy cxx-compiler c-compiler cmake make gtest pkg-config

test-conda: build/conda-env
	$(CONDA) run --prefix "$(CURDIR)/$<" bash -c '$(call compile,conda,-DTIDESORT_FORTRAN=OFF) && \
		$(CTEST) --test-dir build/conda -E large'

# One line of clang-tidy's arguments for each file, so that one queue keeps all cores busy. The
# simulated machine and the examples are in no build that has a real MPI, so their flags are here.
TIDY_FLAGS = -Ibackends/include $$(pkg-config --cflags mpi-c)
TIDY_LINES = \
	for file in $$(find build/lint -name 'unity_*.cxx'); do echo $$file -p build/lint; done; \
	for file in backends/world/*_simulated.cpp backends/tests/simulated/*.cpp examples/*.cpp; do \
		echo $$file -- -std=c++20 -Ibackends -DOMPI_SKIP_MPICXX $(TIDY_FLAGS); done; \
	echo examples/*.c -- $(TIDY_FLAGS)

lint-backends: packages
	backends/check_includes.sh
	@clang-format --dry-run --Werror $(NATIVE_SOURCES)
	rm -rf build/lint && $(call configure,lint)
	{ $(TIDY_LINES); } | xargs -P $(JOBS) -L 1 clang-tidy --quiet --config-file=.clang-tidy
