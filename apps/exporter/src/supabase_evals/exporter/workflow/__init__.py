"""What the refresh workflow does. Its YAML only calls this."""
