"""Which memories matter most, given the task, the code being read or changed, and an error.

`question.ask` answers that for the hooks, for `oak context` and for review.
"""
