#!/usr/bin/env bash
# Fails if a test was skipped at every rank count. The arguments are GoogleTest's reports, each
# named WORLD-RANKS.xml.
set -euo pipefail
awk -F'"' '
  /<testcase / {
    world = FILENAME; sub(/.*\//, "", world); sub(/-[0-9]+\.xml$/, "", world)
    suite = $0; sub(/.* classname="/, "", suite); sub(/".*/, "", suite)
    runs[suite "." $2 " (" world ")"] += /result="completed"/
    tests++
  }
  END {
    if (!tests) { print "The reports hold no tests."; exit 1 }
    for (test in runs) if (!runs[test]) { print test " was skipped at every rank count."; bad = 1 }
    exit bad
  }' "$@"
