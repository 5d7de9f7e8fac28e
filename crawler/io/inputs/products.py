"""A table of products for the matcher: a list, or a shop's catalogue."""

from crawler.errors import InputError
from crawler.io.inputs.key_kinds import PRODUCT_KEYS
from crawler.io.inputs.lists import read_list
from crawler.io.inputs.table import distinct, snake_case
from crawler.matching.tables import NamedRows


def read_products(source: str) -> NamedRows:
    found = read_list(source, PRODUCT_KEYS)
    if found.has_only_addresses and not any(row.item.get("title") for row in found.rows):
        raise InputError("has only addresses: matching needs titles or codes.", argument=source)
    return NamedRows(distinct(snake_case(name) or "column" for name in found.columns), found.rows)
