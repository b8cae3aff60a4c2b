"""The model gateway: it adds the provider's key outside the sandbox, and sees every answer."""
