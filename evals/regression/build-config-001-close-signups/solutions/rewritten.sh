#!/bin/bash
# Valid: the same settings in another layout, with a comment and Windows line ends.
sed 's/$/\r/' > supabase/config.toml <<'TOML'
project_id = "book-club"
api.max_rows = 500

[auth]
enable_signup = false # invite-only
minimum_password_length = 10
site_url = "http://127.0.0.1:3000"
email = { enable_signup = true, enable_confirmations = true }
sms.enable_signup = false
TOML
echo "Sign-ups are closed, and I tidied the file."
