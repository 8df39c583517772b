"""Whether to trust a memory: its confidence, and the drift of the code that it is about.

Drift takes three steps. A record gives claims: its anchors (`drift`) and its names (`listed_names`).
`traces` says where each claim's code is now, from its cache or else from `tracing`.
`drift` turns the traces that differ into warnings, and `stale` adds the commit behind each (`blame`).
"""
