"""The flows: which page to ask for next."""
