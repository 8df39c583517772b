"""Every call to git. Commits and blobs go through the git command; pygit2 walks trees."""
