"""The kinds of thing that are looked up: their keys and their records."""
