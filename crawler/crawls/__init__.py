"""The asynchronous flows: which page to ask for next, and what becomes of its answer."""
