#!/usr/bin/env bash
# Runs `make run` in environment.yml as a user with no rights, and with no network after the setup.
# It starts as root, in order to become `nobody`.
set -euo pipefail
cd "$(dirname "$0")/.."
conda=$(command -v "${CONDA:-micromamba}")
[ "$(id -u)" = 0 ] || { echo "Run this as root: it becomes another user." >&2; exit 2; }

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
chmod 755 "$home"
# Root makes the environment, so that its downloads are kept. Conda itself needs no root.
"$conda" env create --yes --quiet --prefix "$home/env" --file environment.yml
mkdir "$home/user"
git ls-files -z | xargs -0 cp --parents -t "$home/user"
chown -R nobody "$home/user"
cd "$home/user"

as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups
    env -u XDG_CACHE_HOME -u TIDESORT_CACHE -u MAKEFLAGS -u MAMBA_ROOT_PREFIX HOME="$PWD" USER=nobody
    LOGNAME=nobody PATH=/usr/bin:/bin "$conda" run --prefix "$home/env")
"${as_nobody[@]}" make setup
make_run=("${as_nobody[@]}" make run RESULTS_DIR=results)
unshare --net sh -c 'ip link set lo up && exec "$@"' - "${make_run[@]}"
test -s results/report.html
grep -q '"mpi": *"Open MPI v5' results/records.jsonl
