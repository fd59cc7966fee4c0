#!/usr/bin/env bash
# Runs a command in new user and mount namespaces, with the same ids. Root on CI's machines lacks
# CAP_SYS_RESOURCE, which `apptainer build` needs, and `--fakeroot` does not work there.
set -euo pipefail

# shellcheck disable=SC2016
unshare --user --mount sh -c 'until grep -q . /proc/$$/uid_map; do sleep 0.1; done; exec "$@"' - "$@" &
child=$!
while [ "/proc/$child/ns/user" -ef /proc/self/ns/user ]; do sleep 0.1; done
for map in gid_map uid_map; do echo "0 0 65536" >"/proc/$child/$map"; done
wait "$child"
