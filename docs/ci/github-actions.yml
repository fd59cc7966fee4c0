# Copy to .github/workflows/tidesort.yml.
name: tidesort
on: [push, pull_request, workflow_dispatch]
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: make setup
      - run: .venv/bin/tidesort gate --backend mpi,shmem,paper,merge --out results/gate
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: |
            results/gate/junit.xml
            results/gate/jobs

  spack:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y gfortran
      - run: git clone --depth 2 --branch releases/v1.1 https://github.com/spack/spack.git "$RUNNER_TEMP/spack"
      - run: echo "$RUNNER_TEMP/spack/bin" >> "$GITHUB_PATH"
      - run: spack compiler find
      - run: make spack-check
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: spack
          path: results/spack-check-*
