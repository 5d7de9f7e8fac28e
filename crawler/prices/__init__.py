"""Offers and their prices: what changed, who is cheapest, and what is worth an alert."""
