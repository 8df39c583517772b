"""Commits through the git command, object reads through pygit2."""
