"""One module a revision, named `rNNNN_what.py`. A released revision never changes."""
