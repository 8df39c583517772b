"""Bringing in what a team already has, and taking knowledge out again. One module reads each source."""
