"""Applying any importer's items: giving ids, resolving links, merging with earlier imports, and saving."""
