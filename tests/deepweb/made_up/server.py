"""Serves the made-up web from one thread, each site on a loopback port of its own."""

import asyncio
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from html import escape
from urllib.parse import unquote

from tests.deepweb.made_up.pages import Pages
from tests.deepweb.made_up.sites import THEMES, Site, build_sites


@dataclass
class Web:
    sites: list[Site]
    pages: dict[str, Pages] = field(default_factory=dict)  # by origin
    engine: str = ""  # a template for -a reverse_search
    asked: list[tuple[str, str]] = field(default_factory=list)  # method and URL, robots.txt aside

    def html(self, url: str) -> str | None:
        origin = "/".join(url.split("/")[:3])
        if origin in self.pages:
            return self.pages[origin].html(url.removeprefix(origin))
        return self._backlinks(unquote(url.partition("link:")[2]))

    def _backlinks(self, name: str) -> str:
        """Like a real engine, it knows only some of the pages that link to a site."""
        found = [
            f'<li><h3><a href="{origin}{path}">{escape(pages.site.name)}</a></h3></li>'
            for origin, pages in self.pages.items()
            for path, targets in pages.link_pages.items()
            if any(target.origin == f"http://{name}" for target in targets)
        ]
        known = random.Random(len(found)).sample(found, min(round(len(found) * 0.7), 10))
        return f'<title>Results</title><main><ol class="results">{"".join(known)}</ol></main>'


@contextmanager
def served_web(seed: int, per_theme: int = 30) -> Iterator[Web]:
    web = Web(build_sites(seed, per_theme))
    loop = asyncio.new_event_loop()
    servers = [
        loop.run_until_complete(asyncio.start_server(partial(_answer, web), "127.0.0.1"))
        for _ in range(len(web.sites) + 1)
    ]
    engine, *origins = (_origin(server.sockets[0].getsockname()) for server in servers)
    web.engine = engine + "/?q=link:{query}"
    for site, origin in zip(web.sites, origins, strict=True):
        site.origin = origin
    web.pages = {site.origin: Pages(site, seed) for site in web.sites}
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    try:
        yield web
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        for server in servers:
            server.close()
        loop.close()


def _origin(address: tuple[str, int]) -> str:
    return f"http://{address[0]}:{address[1]}"


async def _answer(web: Web, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(ConnectionError, asyncio.IncompleteReadError):
        method, target, _ = (await reader.readuntil(b"\r\n\r\n")).decode().split(" ", 2)
        url, html = _origin(writer.get_extra_info("sockname")) + target, None
        if target != "/robots.txt":
            web.asked.append((method, url))
            html = web.html(url)
        body = (html or "").encode()
        writer.write(
            f"HTTP/1.1 {'200 OK' if html else '404 Not Found'}\r\nConnection: close\r\n"
            f"Content-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
    writer.close()


def main() -> None:
    with served_web(0) as web, suppress(KeyboardInterrupt):
        portal = next(site for site in web.sites if site.kind == "portal")
        print(
            f"{len(web.sites)} sites are served until Ctrl-C. In another terminal, try:\n"
            f"scrapy crawl deepweb -a keywords='{THEMES['books'].keywords}' "
            f"-a urls={portal.origin} -a reverse_search='{web.engine}' -a max_pages=300",
            flush=True,
        )
        threading.Event().wait()


if __name__ == "__main__":
    main()
