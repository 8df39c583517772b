"""The private journal, and the sessions read from it."""
