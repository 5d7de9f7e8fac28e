"""A small bookshop, served on loopback for the first run."""
