"""What fills the inbox: lessons found in sessions, and the private logs that hold them."""
