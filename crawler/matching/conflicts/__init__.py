"""The ways in which a line and a product differ. No pair with one is matched by its words."""
