"""Rows and messages, for files and the terminal."""
