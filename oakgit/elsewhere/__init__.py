"""Knowledge outside this checkout: other worktrees and branches, followed repositories, personal memory."""
