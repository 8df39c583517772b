"""Writing knowledge: remembering, transitions, supersession, consolidation and backlog."""
