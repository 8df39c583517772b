"""Source code through tree-sitter: definitions, chunks and fingerprints."""
