"""Putting oak into coding agents' settings, and taking it out."""
