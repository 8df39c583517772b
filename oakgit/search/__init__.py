"""Ranking and context assembly."""
