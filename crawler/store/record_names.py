"""Finding the site and the record that a user names."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches

from sqlalchemy import or_, select

from crawler.documents.urls import shop_of, site_of
from crawler.errors import InputError
from crawler.products.identity import page_key
from crawler.store.database import Store
from crawler.store.listing_pages import HAS_PAGE
from crawler.store.tables.listings import listing_keys, listings
from crawler.store.tables.shops import documents
from crawler.text.codes import code_key
from crawler.text.keys import as_key

_SITES_NAMED = 10


def site_named(store: Store, text: str) -> str:
    """Return the site of which the text is the name or an address."""
    sites = [row.site for row in store.read(select(listings.c.site).distinct())]
    url = text.strip() if "://" in text else f"http://{text.strip()}"
    site = site_of(url)
    in_a_market = [one for one in sites if one.partition("/")[0] == site]
    for name in (shop_of(url), site, *(in_a_market if len(in_a_market) == 1 else ())):
        if name in sites:
            return str(name)
    known = get_close_matches(site or text, sites, n=_SITES_NAMED, cutoff=0)
    advice = f"the store has {', '.join(known)}" if known else "crawl it first"
    raise InputError(f"There are no records of the site {text[:80]!r}: {advice}.")


def wrapped_subjects(store: Store, site: str) -> list[str]:
    """Return the subjects for which the site has a wrapper."""
    query = select(documents.c.name).filter_by(site=site).distinct()
    names = sorted(row.name for row in store.read(query))
    return [name.removesuffix("-wrapper") for name in names if name.endswith("-wrapper")]


def listings_named(store: Store, site: str, text: str) -> Mapping[str, str]:
    """Return, by subject, the id of the site's listing that has this id, key, code or address."""
    spellings = [text, as_key(text), code_key(text), page_key(text.strip())]
    named = select(listing_keys.c.listing).where(listing_keys.c.key.in_(spellings))
    query = select(*listings.c["subject", "id"]).where(
        listings.c.site == site,
        or_(listings.c.id == text, listings.c.key.in_(spellings), listings.c.id.in_(named)),
    )
    best_last = (HAS_PAGE, listings.c.key.in_(spellings), ~listings.c.gone, listings.c.key.desc())
    if not (found := store.read(query.order_by(*best_last))):
        raise InputError(f"{site} has no record with the key or address {text[:200]!r}.")
    return {row.subject: row.id for row in found}
