"""Hooks, injection, sessions and plans, with one adapter per coding agent."""
