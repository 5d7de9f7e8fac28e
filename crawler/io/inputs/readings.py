"""What kind of list a list is, where the user has not said: books, codes or addresses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain

from crawler.errors import InputError
from crawler.extraction.subject import Seed, is_address
from crawler.io.inputs.columns import PAGE_NAMES
from crawler.io.inputs.key_kinds import BOOK_KEYS, PAGE_KEYS, PRODUCT_KEYS, KeyKinds
from crawler.io.inputs.layouts import has_digit, is_isbn
from crawler.io.inputs.lists import InputList, read_list
from crawler.io.inputs.table import TooManyRowsError, snake_case
from crawler.io.inputs.typed_keys import looks_like_isbn
from crawler.text.codes import to_gtin


def list_readings(source: str) -> Iterator[InputList]:
    """Yield the ways to read a FILE or LIST, the likeliest first, or raise InputError if none.

    A table with both codes and addresses can be read in two ways.
    """
    read = cache(partial(_try_reading, source))
    books = read(BOOK_KEYS)
    was_read = False
    if isinstance(books, InputList) and (
        _has_one_isbn_a_line(books) or _are_books(books, read(PRODUCT_KEYS))
    ):
        was_read = True
        yield books
    for reading in map(read, (PRODUCT_KEYS, PAGE_KEYS)):
        if isinstance(reading, InputList):
            was_read = True
            yield reading
            if not _may_be_list_of_pages(reading):
                break
    if not was_read and isinstance(error := read(PRODUCT_KEYS), InputError):
        raise error


def choose_reading(readings: Iterable[InputList], *, wants_addresses: bool) -> InputList:
    """Return the first reading that is of addresses, or of keys to search for; else the first."""
    others = iter(readings)
    first = next(others)
    if first.rivals or first.roles.count("rival") > 1:  # Each row is one item at several shops.
        return first
    fitting = (one for one in chain([first], others) if one.has_only_addresses == wants_addresses)
    return next(fitting, first)


def spider_for(reading: InputList) -> tuple[str, str]:
    """Return the spider, and its argument, that read the list in this way."""
    return ("bookstore" if reading.key_kinds is BOOK_KEYS else "products"), reading.key_kinds.name


def choose_lookup(source: str, *, has_sites: bool) -> tuple[str, str]:
    """Return the spider and its argument for a list. With no shop, addresses are preferred."""
    try:
        return spider_for(choose_reading(list_readings(source), wants_addresses=not has_sites))
    except InputError:  # The crawl says what is wrong, or gives each row its outcome.
        return "products", PRODUCT_KEYS.name


def _try_reading(source: str, key_kinds: KeyKinds) -> InputList | InputError:
    try:
        found = read_list(source, key_kinds)
    except TooManyRowsError:  # No other reading makes the list shorter.
        raise
    except InputError as error:
        return error
    if any(row.key for row in found.rows):
        return found
    return InputError(f"No line can be used. Line {found.rows[0].line}: {found.rows[0].note}.")


def _may_be_list_of_pages(products: InputList) -> bool:
    """Return False if its addresses are the user's own, or are already read as rivals' pages."""
    columns = zip(products.columns, products.roles, strict=True)
    rivals = [snake_case(name) for name, role in columns if role == "rival"]
    return not products.system and all(map(PAGE_NAMES.fullmatch, rivals)) and len(rivals) < 2


def _has_one_isbn_a_line(books: InputList) -> bool:
    """Return True if there is no doubt, which saves reading a long list twice."""
    lines = {row.line for row in books.rows if _is_isbn_row(row)}
    return len(lines) == len(books.rows)


def _is_isbn_row(row: Seed) -> bool:
    # An address may hold an ISBN.
    return row.key is not None and row.key.isdecimal() and "://" not in row.query


def _are_books(books: InputList, products: InputList | InputError) -> bool:
    """Return False if the list has another product, which a look-up of books would not find."""
    if any("://" in row.query for row in books.rows):
        return False
    if isinstance(products, InputError):
        return not any(to_gtin(row.query) for row in books.rows if not row.key)
    others = [row for row in products.rows if row.key and not is_isbn(row.key)]
    if _has_barcode_beside_title(books, others):
        return False
    if _has_other_product(books, products, others):
        return False
    # Where a header says ISBN, a SKU is the user's own, which no shop knows.
    return books.names_its_keys or not _has_code_among_isbns(books, others)


def _has_barcode_beside_title(books: InputList, others: Iterable[Seed]) -> bool:
    by_title = {row.line for row in books.rows if row.key and not _is_isbn_row(row)}
    return any(to_gtin(row.query) for row in others if row.line in by_title)


def _has_other_product(books: InputList, products: InputList, others: Sequence[Seed]) -> bool:
    """Return True if the lines that are invalid as books are clearly good as products."""
    invalid_lines = {row.line for row in books.rows if not row.key}
    in_doubt = [row for row in others if row.line in invalid_lines]
    if 2 * len({row.line for row in in_doubt}) > len(books.rows):
        return True
    if products.system:  # A bookshop sells cards and bags too.
        return bool(in_doubt)
    if products.names_its_keys and not books.names_its_keys and len(books.columns) == 1:
        return bool(in_doubt)
    return any(to_gtin(row.query) or "://" in row.query for row in in_doubt)


def _has_code_among_isbns(books: InputList, others: Sequence[Seed]) -> bool:
    """Tell another product's code from a mistyped ISBN, and from a remark beside an ISBN."""
    unread = {row.query for row in books.rows if not row.key}
    # Several ISBNs on the only line are a typed list that was saved or pasted.
    is_one_line = len(books.rows) > 1 and books.rows[0].line == books.rows[-1].line
    return any(_looks_like_code(row) for row in others if is_one_line or row.query in unread)


def _looks_like_code(row: Seed) -> bool:
    if to_gtin(row.key or "") or is_address(row.key or ""):
        return True
    return has_digit(row.query) and " " not in row.query and not looks_like_isbn(row.query)
