"""Serving the bundled shop for as long as the process lasts."""

import atexit
from contextlib import ExitStack

from crawler.demo.server import serving

# The port is part of a site's name, so a fixed one lets the next run reuse what was learned.
DEMO_PORT = 8642


def open_demo_shop() -> str:
    shop = ExitStack()
    try:
        url = shop.enter_context(serving(DEMO_PORT))
    except OSError:
        url = shop.enter_context(serving())
    atexit.register(shop.close)
    return url
