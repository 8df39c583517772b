"""Recorded sessions: listing, changing, importing and deleting them, and the SQL database that holds them."""
