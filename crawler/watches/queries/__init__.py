"""What the store keeps for watches: their lists, matches and alerts."""
