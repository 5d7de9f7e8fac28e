"""`compare` and `history`: what the store knows, as rows with one type for each column."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

from crawler.addon import our_settings
from crawler.api.arguments import as_cell, read_settings
from crawler.errors import InputError
from crawler.io.inputs.addresses import read_address
from crawler.io.inputs.typed_keys import read_code
from crawler.products.identity import page_key
from crawler.store import listings
from crawler.store.database import Store
from crawler.text.money import with_json_numbers
from crawler.watches.editing import failure_notes
from crawler.watches.queries.watches import keys_of_lines, watch_named
from crawler.watches.sheet import compare_watch, typed_rows

Rows = list[dict[str, Any]]


def compare(watch: str, settings: Mapping[str, Any] | None = None) -> Rows:
    """Return a row for each line of the watch, with each shop's price and the cheapest.

    Nothing is requested. A shop that fails, or that cannot be compared, gives a warning.
    """
    rows, caveats = compare_with_caveats(watch, settings)
    for caveat in caveats:
        warnings.warn(caveat, stacklevel=2)
    return rows


def compare_with_caveats(name: str, settings: Mapping[str, Any] | None) -> tuple[Rows, list[str]]:
    with _store(settings) as store:
        watch = watch_named(store, str(name))
        comparison, failures = compare_watch(store, watch), failure_notes(store, watch)
    lines = list(comparison.lines())
    rows = list(map(with_json_numbers, typed_rows(comparison, lines)))
    return rows, [*comparison.caveats(lines), *failures]


def history(key: str | int | None = None, settings: Mapping[str, Any] | None = None) -> Rows:
    """Return each change of one item's price or stock at every shop, or of all items.

    `key` is an ISBN, a barcode, a SKU, a product's address, or the title of a watch's line.
    """
    with _store(settings) as store:
        keys = None if key is None else _stored_keys(store, key)
        return list(map(with_json_numbers, listings.history(store, keys)))


def _stored_keys(store: Store, key: object) -> set[str]:
    if not isinstance(key, str) and hasattr(key, "__iter__"):
        raise InputError("must be one code, address or title, and no list.", argument="key")
    if not (text := as_cell(key).replace("\0", " ").strip()):
        raise InputError("is empty. Leave it out for the history of all items.", argument="key")
    # The user's own SKU comes first, as a shop may have given the same one to something else.
    if keys := keys_of_lines(store, text):
        return keys
    if "://" in text and (url := read_address(text).key):
        return {page_key(url)}
    return set(filter(None, [read_code(text, is_gtin=False).key]))


def _store(settings: Mapping[str, Any] | None) -> Store:
    return Store.existing(our_settings() | read_settings(settings))
