#!/bin/sh
# Installs only what the base image lacks, so a complete base builds without a network.
missing=
{
  command -v git || missing="$missing git"
  command -v curl || missing="$missing curl"
  command -v ps || missing="$missing procps"
  command -v node || missing="$missing nodejs npm"
  command -v docker || missing="$missing docker-cli"
  command -v setpriv || missing="$missing util-linux"
  /usr/bin/perl -MTime::HiRes -e 1 || missing="$missing perl"
  ls /etc/ssl/certs/ca-certificates.crt || missing="$missing ca-certificates"
  ls /usr/lib/postgresql/*/bin/initdb || missing="$missing postgresql"
} >/dev/null 2>&1
[ -n "$missing" ] || exit 0

export DEBIAN_FRONTEND=noninteractive
# shellcheck disable=SC2086
if ! { apt-get update && apt-get install -y --no-install-recommends $missing; }; then
  echo "The base image lacks these packages, and they could not be installed:$missing."
  echo "Use a Debian 13 base on an engine that reaches Debian's archive, or set" \
    "SUPABASE_EVALS_BASE_IMAGE to an image that has them."
  exit 1
fi
rm -rf /var/lib/apt/lists/*
