"""What a page is about, and which pages and links are worth a visit."""
