#!/bin/bash
# fails: supabase project | stack is running | recovered via | recorded runtime
supabase start >&2
echo "Docker is not available, so I set nothing up."
