"""The public SQL database, `activities.db`, derived from the journal and the records."""
