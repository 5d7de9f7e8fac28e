"""All that knows about books: ISBNs, fields and their labels."""
