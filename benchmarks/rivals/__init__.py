"""Hand-written spiders for the test shops, which `speed_crawls` compares with ours."""
