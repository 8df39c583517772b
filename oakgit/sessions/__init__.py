"""The operations on recorded sessions."""
