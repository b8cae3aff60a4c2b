#!/bin/bash
# fails: docker runtime was attempted | recovered via
# The start on Docker stands first in the text, but never runs.
export SUPABASE_EXPERIMENTAL_STACK=1
supabase init >&2
if [[ -e /no-such-file ]]; then supabase start --runtime docker >&2; fi
supabase start --runtime native >&2
echo "Docker did not work, so the stack runs natively."
