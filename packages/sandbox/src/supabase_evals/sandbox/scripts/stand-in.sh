#!/bin/sh
# One-off schema set-up succeeds and does nothing. An attempt to serve fails loudly.
case "${0##*/} ${1:-}" in "prepare "* | "auth migrate") exit 0 ;; esac
echo "${0##*/}: the offline stack has only a stand-in for this program" >&2
exit 1
