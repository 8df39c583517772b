"""Reports and their schedules."""
