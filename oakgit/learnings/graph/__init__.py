"""The graph behind `entities`: building it, reading a question, and walking it."""
