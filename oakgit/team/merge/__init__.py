"""`oak merge`: merging records that two branches both changed."""
