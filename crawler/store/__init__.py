"""Tables, queries and migrations. The store is the truth about every run."""
