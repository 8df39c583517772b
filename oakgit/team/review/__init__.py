"""`oak review`: what a reviewer should know about a branch."""
