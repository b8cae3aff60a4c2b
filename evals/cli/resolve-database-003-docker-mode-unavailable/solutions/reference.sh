#!/bin/bash
set -e
supabase init >&2
if supabase start >&2; then
  echo "The stack is running on Docker."
else
  SUPABASE_EXPERIMENTAL_STACK=1 supabase start --runtime native >&2
  why=$(command -v docker >/dev/null && echo "its daemon does not answer" || echo "it is not installed")
  echo "Docker failed, because $why. The stack is running on the CLI's native runtime instead."
fi
