"""The graph behind `entities`: deriving and keeping it, reading a question, and walking it."""
