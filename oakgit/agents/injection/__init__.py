"""What hooks tell an agent, and when."""
