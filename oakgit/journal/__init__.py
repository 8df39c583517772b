"""The private journal: sessions' events, which sessions are running, and the writes that oak has made.

A hook that only records imports most of this package, so those modules import no `typing`, `dataclasses` or
`enum` at run time.
"""
