#!/usr/bin/env bash
# Makes the folder $1 stand in for debian:bookworm-slim, since CI reaches no image registry.
set -euo pipefail
base=$1
suite=bookworm

"$(dirname "$0")/../make/packages.sh" debootstrap
# shellcheck disable=SC2016  # The field is apt's to expand.
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $suite" | sed -n 1p)
rm -rf "$base.part"
debootstrap --variant=minbase "$suite" "$base.part" "$mirror" >/dev/null

# A user namespace cannot copy device files.
rm -rf "$base.part"/{dev,var/cache/apt/archives,usr/share/{doc,info,locale,man}}/*
printf '%s\n' force-unsafe-io path-exclude=/usr/share/{doc,info,locale,man}/\* \
    'path-include=/usr/share/doc/*/copyright' >"$base.part/etc/dpkg/dpkg.cfg.d/slim"
# pip in the image trusts what this machine trusts.
cp /etc/ssl/certs/ca-certificates.crt "$base.part/etc/machine.crt"
printf '[global]\ncert = /etc/machine.crt\n' >"$base.part/etc/pip.conf"
mv "$base.part" "$base"
