"""What the web page reads from the store."""
