"""Memories with their evidence: browsing, feedback, consolidation, backlog, inbox and entities."""
