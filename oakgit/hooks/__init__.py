"""`oak hook`: recording a coding agent's event, and telling the agent what it needs."""
