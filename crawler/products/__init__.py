"""Products and books: their fields, their records, and how their wrappers are taught."""
