# All that tidesort needs, with no root. See docs/install.md.
name: tidesort
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - c-compiler
  - cxx-compiler
  - cmake
  - make
  - pkg-config
  - openmpi
  - libhwy
  - nlohmann_json
