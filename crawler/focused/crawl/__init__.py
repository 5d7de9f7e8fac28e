"""The focused crawl, and the frontier that it shares with the deep-web crawl."""
