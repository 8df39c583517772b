"""Bringing knowledge in and taking it out, one module per source."""
