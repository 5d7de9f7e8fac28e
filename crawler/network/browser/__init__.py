"""Drawing pages in Chromium."""
