"""Teaching and auditing a wrapper with the reader."""
