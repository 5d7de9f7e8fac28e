"""The download side of every spider: politeness, limits and the address guard."""
