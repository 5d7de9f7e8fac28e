"""Downloads: politeness, retries, cookies, the address guard and the browser."""
