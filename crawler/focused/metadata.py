"""What a page says about itself outside its text: in its title, description and address."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit

from ada_url import check_url, normalize_url

from crawler.documents.page import Page

_TITLE_SEPARATOR = re.compile(r"\s[-–—»·:/]+\s|[|｜]")
# Far beyond any honest title or description.
_LONGEST = 500


@dataclass(frozen=True, slots=True)
class Metadata:
    title: str
    description: str
    path: str
    site_name: str
    pictures: str
    language: str  # as declared, which may be wrong


def metadata_of(page: Page) -> Metadata:
    meta = {
        (tag.get("property") or tag.get("name", "")).lower(): tag.get("content", "")[:_LONGEST]
        for tag in page.root.iter("meta")
    }
    title, site_name = (page.title or page.heading)[:_LONGEST], meta.get("og:site_name", "")
    if not site_name:
        # It usually stands beside the title proper, and is the shorter of the two.
        title = max(_TITLE_SEPARATOR.split(title), key=len)
    return Metadata(
        title=f"{title} {meta.get('og:title', '')}",
        description=f"{meta.get('description', '')} {meta.get('og:description', '')}",
        path=unquote(web_address(page).path[:_LONGEST]),
        site_name=site_name,
        pictures=" ".join(picture.get("alt", "") for picture in page.root.iter("img")),
        language=page.root.get("lang", "")[:2].lower(),
    )


def web_address(page: Page) -> SplitResult:
    """The parts of the page's URL. All are empty for a file, whose folders say nothing about it."""
    is_web = page.url.lower().startswith("http") and check_url(page.url)
    return urlsplit(normalize_url(page.url) if is_web else "")
