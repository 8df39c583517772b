"""The inbox: the one queue of open questions, for a person or an agent to answer."""
