"""Plan, run and store trials."""
