"""Makes one listing of two that have turned out to be the same, in every table that names them."""

from sqlalchemy import Connection, select, tuple_

from crawler.store.tables.listings import (
    listing_keys,
    listing_pages,
    listings,
    observations,
    pairings,
)
from crawler.store.tables.pages import changes
from crawler.store.tables.watches import copy_matches, matches


def merge_listings(connection: Connection, copy: str, kept: str) -> None:
    """Give the copy's keys, history and matches to the listing that is kept, and delete it."""
    for table in (listing_keys, pairings):
        own_keys = select(table.c.key).filter_by(listing=kept)
        connection.execute(table.delete().filter_by(listing=copy).where(table.c.key.in_(own_keys)))
    # A watch with no list names each item by its listing.
    place = matches.c["watch", "site"]
    has_both = tuple_(*place).in_(select(*place).filter_by(key=kept))
    connection.execute(matches.delete().filter_by(key=copy).where(has_both))
    connection.execute(matches.update().filter_by(key=copy).values(key=kept))
    for table in (listing_keys, pairings, observations, changes, matches, copy_matches):
        connection.execute(table.update().filter_by(listing=copy).values(listing=kept))
    connection.execute(listing_pages.delete().filter_by(listing=copy))
    connection.execute(listings.delete().filter_by(id=copy))
