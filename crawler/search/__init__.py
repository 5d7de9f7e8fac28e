"""Full-text search of pages and records, ranked again for a profile."""
