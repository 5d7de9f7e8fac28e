"""Files that users supply: seed lists, sample tables, saved pages and archives."""
