"""The download side of every spider: politeness, limits, the address guard and the browser."""
