"""Agents, and the solutions that stand in for them."""
