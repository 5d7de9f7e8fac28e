"""What the commands share. Scrapy takes every module of `commands` for a command."""
