"""Words, keys, numbers, dates and codes in plain text."""
