"""A site's own search forms, and what tells one from another."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from crawler.documents.page import Page
from crawler.documents.urls import canonical_url, site_of
from crawler.navigation.forms.search_forms import SearchForm, search_forms

_MOST_PER_PAGE = 8


@dataclass(frozen=True)
class SiteForm:
    url: str  # of the page that has it
    action: str
    method: str
    field: str
    marks: list[str]  # Two forms that share one of these are the same search.


def own_forms(page: Page) -> list[SiteForm]:
    """The site's search forms, best first, less any that ask an engine or another shop."""
    here = site_of(page.url)
    return [
        SiteForm(
            page.url, form.action.partition("#")[0], form.method, form.field, _marks(page, form)
        )
        for form in search_forms(page)[:_MOST_PER_PAGE]
        if form.action and _are_kin(site_of(form.action), here)
    ]


def _are_kin(site: str, other: str) -> bool:
    return site == other or site.endswith(f".{other}") or other.endswith(f".{site}")


def _marks(page: Page, form: SearchForm) -> list[str]:
    marks = [f"{_place(form.action)} {form.field}"]
    if _place(form.action) == _place(page.url):
        # A box in a site's template that submits to the page at hand has a new action on each page.
        marks.append(f"here {form.field}")
    return marks


def _place(url: str) -> str:
    """The site and path without numbers: `/shelf/12/search` and `/shelf/31/search` are one."""
    path = urlsplit(canonical_url(url)).path.rstrip("/")
    return site_of(url) + re.sub(r"\d+", "0", path)
