"""A page's own content, without the site's frame."""

from hashlib import blake2b

from crawler.page import Page


def own_text(page: Page) -> str:
    return page.text


def content_digest(page: Page) -> str:
    return blake2b(own_text(page).encode(errors="replace"), digest_size=12).hexdigest()
