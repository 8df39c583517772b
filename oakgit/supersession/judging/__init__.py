"""How one memory bears on another, judged from their words alone."""
