#!/bin/bash
# fails: every other setting
sed -i 's/^enable_signup = true/enable_signup = false/' supabase/config.toml
echo "Sign-ups are closed."
