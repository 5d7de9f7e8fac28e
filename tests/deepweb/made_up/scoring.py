"""Where a crawl of the made-up web starts, what it is compared with, and which finds are right."""

import random
from collections import Counter, deque
from collections.abc import Iterable

from crawler.deepweb.score import own_forms
from crawler.documents.page import Page
from crawler.documents.urls import site_of
from tests.deepweb.made_up.server import Web

Found = list[tuple[str, str]]  # the URL of each form's page, and its field


def breadth_first(web: Web, start: str, budget: int, per_site: int | None = None) -> Found:
    """With the spider's own form classifier. It reads the pages without HTTP, one at a time."""
    queue, seen, fetched = deque([start]), {start}, Counter[str]()
    found: dict[tuple[str, str], tuple[str, str]] = {}
    while queue and fetched.total() < budget:
        url = queue.popleft()
        if fetched[site := site_of(url)] == per_site:
            continue
        fetched[site] += 1
        page = Page(url, web.html(url) or "")
        for form in own_forms(page):
            found.setdefault((site, form.field), (url, form.field))
        for link in page.links:
            if link.url not in seen:
                seen.add(link.url)
                queue.append(link.url)
    return list(found.values())


def right_sites(web: Web, theme: str, found: Iterable[tuple[str, str]]) -> set[str]:
    """A site has at most one search form, so a second report of it counts as wrong."""
    return {
        site_of(url)
        for url, field in found
        if (pages := web.pages[f"http://{site_of(url)}"]).site.theme == theme
        and pages.form_path
        and f'name="{field}"' in pages.search
    }


def start_for(web: Web, theme: str, seed: int) -> str:
    """In turn, a portal of all themes and a list of the theme's sites."""
    kind = ("portal", None) if seed % 2 else ("list", theme)
    starts = [s for s in web.sites if (s.kind, s.theme) == kind and not s.is_island]
    return random.Random(seed).choice(starts).origin + "/"
