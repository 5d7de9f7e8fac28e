"""Tells what type a page is: a list, an item, a notice or a wall."""
