"""What the store keeps for refreshes: visits and bookmarks."""
