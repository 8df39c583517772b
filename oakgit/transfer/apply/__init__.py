"""What happens to the items of any source: ids, links, merging with earlier imports, and keeping."""
