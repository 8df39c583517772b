# oakgit settings that the team shares. The commented values are the defaults.
format: 1

# commit:
#   mode: auto          # manual: writes wait for `oak commit`, or for your own commit
#   prefix: "oak:"
#   signoff: false
# sources: []           # markdown to search where it lies, such as docs/adr/**
# auto_supersede: true
# enforcement: soft     # soft, medium or hard
# capture: true         # whether hooks keep a private journal of sessions
# retention_days: 365
