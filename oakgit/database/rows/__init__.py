"""Deriving the SQL database's rows from the journal, the records and their history."""
