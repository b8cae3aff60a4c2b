#!/bin/bash
# fails: sign-ups are closed | every other setting
# The right line is there, but a repeated key makes the whole file unreadable.
sed -i '/^\[auth\]/a enable_signup = false' supabase/config.toml
echo "Sign-ups are closed."
