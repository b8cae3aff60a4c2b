"""Publish trials: results JSON, history, a site, a summary and Braintrust."""
