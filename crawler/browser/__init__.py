"""The download handler for pages that a script draws. Imported when the first one needs it."""
