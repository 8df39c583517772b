"""Finding the memories that a new one may replace or repeat."""
