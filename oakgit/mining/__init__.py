"""What the commits behind some code can teach: reverts, and fixes that give their reason."""
