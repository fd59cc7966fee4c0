#!/usr/bin/env bash
# Fails if a file includes a header from a folder that comes after its own in this list.
set -euo pipefail
cd "$(dirname "$0")"

# "." holds tuning.hpp. verify comes before sort, so that the verifier cannot use the sort's code.
order=(include . transport verify sort order select api baseline world probes bench tests)

declare -A place
for index in "${!order[@]}"; do place[${order[index]}]=$index; done

status=0
complain() {
    echo "backends/$1; the order in backends/check_includes.sh is: ${order[*]}" >&2
    status=1
}

shopt -s globstar
for file in **/*.[ch]*; do
    [[ $file =~ \.[ch](pp)?$ && $file != build* ]] || continue
    folder=.
    [[ $file != */* ]] || folder=${file%%/*}
    if [[ ! -v place[$folder] ]]; then
        complain "$file: its folder is not listed"
        continue
    fi
    while read -r header; do
        [[ -e include/$header ]] && header=include/$header
        [[ -e $header || -e $folder/$header ]] || continue  # It is a system header.
        other=.
        [[ $header != */* ]] || other=${header%/*}
        if [[ ! -v place[$other] ]] || ((${place[$other]} > ${place[$folder]})); then
            complain "$file: it may not include $header"
        fi
    done < <(sed -nE 's/^\s*#\s*include\s*["<]([^">]+)[">].*/\1/p' "$file")
done
exit "$status"
