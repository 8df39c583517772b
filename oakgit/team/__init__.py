"""Knowledge in pull requests: check, review, merge, propose and news."""
