"""The look-up crawl: finds a site's search, and asks it for each key."""
