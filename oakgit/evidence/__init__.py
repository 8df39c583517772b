"""Whether to trust a memory: its confidence, and the drift of the code that it is about.

Drift takes three steps. `references` lists a record's anchors and names. `locations` says where the code of
each is now, from its cache or else from `find_code`. `drift` turns those that differ into warnings, and
`stale` adds the commit behind each (`blame`).
"""
