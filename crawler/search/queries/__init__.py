"""What the store keeps for search: the rows to index, and profiles."""
