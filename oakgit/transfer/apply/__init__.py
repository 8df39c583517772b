"""Saving an `ImportBatch`: `shared` writes the team's records, and `private` adds to the journal."""
