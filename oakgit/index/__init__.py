"""Everything derived from the files, and how it stays fresh."""
