"""Agents' own transcripts, read as events: one module for each format.

A reader takes a transcript's lines and a `cursor`, in which it leaves the session's `id` and, where the
transcript tells, its `cwd`, `parent` and the `reason` for that. It can go on later from the same cursor.
These formats change without notice, so a line of any other shape is passed over.
"""
