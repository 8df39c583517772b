"""The search indexes: text analysis, the embedding model, Tantivy and vectors."""
