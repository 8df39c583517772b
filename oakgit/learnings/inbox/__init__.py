"""The inbox: what oak proposes to remember or resolve. It is private until a person accepts it."""
