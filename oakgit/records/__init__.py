"""The file format: types, ids, reading, minimal edits and anchors."""
