"""Finding the site and the record that a user names."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches

from sqlalchemy import select

from crawler.documents.urls import address_key, site_of
from crawler.errors import InputError
from crawler.products.fields import CODE_FIELDS
from crawler.store.database import AnyRow, Store
from crawler.store.record_pages import HAS_PAGE
from crawler.store.tables.lookups import records
from crawler.store.tables.sites import documents
from crawler.text.keys import as_key
from crawler.text.product_keys import code_key

_SITES_NAMED = 10


def site_named(store: Store, text: str) -> str:
    """Return the site of which the text is the name or an address."""
    sites = [row.site for row in store.read(select(records.c.site).distinct())]
    site = site_of(text.strip() if "://" in text else f"http://{text.strip()}")
    if site in sites:
        return site
    known = get_close_matches(site or text, sites, n=_SITES_NAMED, cutoff=0)
    advice = f"the store has {', '.join(known)}" if known else "crawl it first"
    raise InputError(f"There are no records of the site {text[:80]!r}: {advice}.")


def wrapped_subjects(store: Store, site: str) -> list[str]:
    """Return the subjects for which the site has a wrapper."""
    query = select(documents.c.name).filter_by(site=site).distinct()
    names = sorted(row.name for row in store.read(query))
    return [name.removesuffix("-wrapper") for name in names if name.endswith("-wrapper")]


def records_named(store: Store, site: str, text: str) -> Mapping[str, str]:
    """Return, by subject, the key of the site's record that has this key, code or address."""
    query = select(*records.c["subject", "key", "url"], HAS_PAGE.label("has_page"))
    query = query.where(records.c.site == site)
    spellings = [text, as_key(text), code_key(text)]
    found = list(store.read(query.where(records.c.key.in_(spellings))))
    if not any(row.has_page for row in found):
        names = {address_key(text.strip()), code_key(text)} - {""}
        rows = store.stream(query.add_columns(records.c.data).order_by(records.c.key))
        found += [row for row in rows if not names.isdisjoint(_other_names(row))]
    if not found:
        raise InputError(f"{site} has no record with the key or address {text[:200]!r}.")
    found.sort(key=lambda row: not row.has_page)
    return {row.subject: row.key for row in reversed(found)}


def _other_names(row: AnyRow) -> list[str]:
    codes = filter(None, map(row.data.get, CODE_FIELDS))
    return [address_key(row.url), *(code_key(str(code)) for code in codes)]
