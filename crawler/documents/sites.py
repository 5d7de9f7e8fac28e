"""Which site a URL belongs to."""

from functools import lru_cache

from ada_url import URL


def site_of(url: str) -> str:
    """Return the host without `www.`, with any unusual port; empty for no URL."""
    return _site_of_origin("/".join(url.split("/", 3)[:3]))


@lru_cache(maxsize=4096)
def _site_of_origin(origin: str) -> str:
    try:
        return URL(origin).host.removeprefix("www.")
    except ValueError:
        return ""
