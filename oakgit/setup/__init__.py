"""Setting a repository up, and checking the installation."""
