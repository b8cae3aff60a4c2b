#!/bin/bash
sed -i '/^\[auth\]/,/^$/ s/^enable_signup = true/enable_signup = false/' supabase/config.toml
echo "Sign-ups are closed. Signing in by email is still on."
