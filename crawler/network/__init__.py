"""What crawls and download components both know: fetch errors, address scopes, rate limits."""
