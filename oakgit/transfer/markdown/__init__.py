"""The sources that are markdown: decision records, notes, and an agent's memories, plans and rules."""
