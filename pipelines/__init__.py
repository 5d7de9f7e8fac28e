"""Item steps: induce wrappers, extract, filter duplicates, store."""
