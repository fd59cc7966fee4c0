# Copy to .gitlab-ci.yml.
default:
  image: debian:bookworm
  before_script:
    - apt-get update -qq
    - apt-get install -qq -y make git python3-venv

gate:
  timeout: 30m
  script:
    - make setup
    - .venv/bin/tidesort gate --backend mpi,shmem,paper,merge --out results/gate
  artifacts:
    when: always
    paths: [results/gate]
    reports:
      junit: results/gate/junit.xml

spack:
  timeout: 3h  # The most that GitLab.com's hosted runners allow.
  script:
    - apt-get install -qq -y build-essential gfortran bzip2 curl file unzip xz-utils zstd
    - git clone --depth 2 --branch releases/v1.1 https://github.com/spack/spack.git /opt/spack
    - export PATH="/opt/spack/bin:$PATH"
    - spack compiler find
    - make spack-check
  artifacts:
    when: always
    paths: [results/spack-check-*]
    reports:
      junit: results/spack-check-*/junit.xml
