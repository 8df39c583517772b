"""`oak propose`: knowledge on a branch of its own, for a team whose main is protected."""
