"""The write path: lock, mask, journal, apply, commit and restore."""
