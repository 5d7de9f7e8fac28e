"""The kinds of key, and the kinds of list that hold them, as data for `read_list`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from crawler.extraction.subject import is_address
from crawler.files import names_file
from crawler.io.inputs import addresses, columns, layouts, typed_keys
from crawler.io.inputs.items import year_in
from crawler.io.inputs.table import Row, Table, snake_case
from crawler.io.inputs.typed_keys import TypedKey
from crawler.text.codes import to_gtin

TextTest = Callable[[str], object]


@dataclass(frozen=True, kw_only=True)
class KeyKind:
    """One kind of key: how its column is found, and how a cell of it is read."""

    role: str
    names: Sequence[re.Pattern[str]]  # of its column, best first
    read: Callable[[str], TypedKey]
    holds: TextTest | None = None  # finds its column by the cells, if no name does
    rank: int = 0  # of a row's key columns, the lowest that is filled is used
    stricter: KeyKind | None = None  # read as this kind, if most cells are of it


class KeyColumn(NamedTuple):
    position: int
    kind: KeyKind


@dataclass(frozen=True, kw_only=True, eq=False)
class KeyKinds:
    """The keys that one kind of list may hold, and the forms that such a list has."""

    name: str  # the spider's argument that takes such a list
    noun: str  # for messages
    kinds: Sequence[KeyKind]
    plain_kind: KeyKind  # for a list with no header
    no_column: str = ""  # what to say of a table in which no column of keys is found

    is_table_file: TextTest = names_file
    split_argument: Callable[[str], list[str]]
    split_line: Callable[[Sequence[str]], list[str]]
    sheet_columns: Sequence[TextTest]  # names that find the sheet of a workbook, best first
    find_header: Callable[[Table], Row | None]
    is_table: Callable[[Table, Row | None], bool]  # False for a plain list
    looks_like_key: TextTest = lambda cell: False  # a row with such a cell is no header

    facts: Sequence[str] = ()  # the fields of its other columns that may serve as samples
    has_items: bool = False  # Its rows describe products or books.
    tidy_facts: Callable[[dict[str, str]], dict[str, str]] = lambda facts: facts
    by_title: bool = False  # A row with no key is looked up by its title and author.
    merges_key_columns: bool = False  # They spell one key: use the best, and pass none through.
    skips_commented_rows: bool = False  # No key starts with "#".
    skips_heading: bool = False  # Words above keys that all have digits are a heading.
    is_free_text: bool = False  # Any text is a key, so a key that is cut cannot be noticed.
    each_once: bool = False  # Keys are numbered without their repeats, and a bad one is an error.
    otherwise: KeyKinds | None = None  # how to read all but a table that names a key column

    def named_columns(self, names: Sequence[str]) -> list[KeyColumn]:
        """Return the columns whose names are those of keys, best first."""
        ranked: dict[int, tuple[int, int, KeyKind]] = {}
        for kind in self.kinds:
            for order, pattern in enumerate(kind.names):
                for position, name in enumerate(names):
                    if pattern.fullmatch(name):
                        ranked.setdefault(position, (kind.rank, order, kind))
        best_first = sorted(ranked, key=lambda position: (*ranked[position][:2], position))
        return [KeyColumn(position, ranked[position][2]) for position in best_first]

    def columns_by_cells(self, table: Table) -> list[KeyColumn]:
        """Return the columns that hold keys, of the first kind that any column holds."""
        for kind in self.kinds:
            if kind.holds and (positions := table.columns_holding(kind.holds)):
                return [KeyColumn(position, kind) for position in positions]
        return []


def _isbn_names(*parts: str) -> re.Pattern[str]:
    """Return the names of an ISBN's column that have all of these parts."""
    return re.compile("".join(f"(?=.*{part})" for part in parts) + columns.ISBN_NAMES.pattern)


def _read_isbn_or_barcode(text: str) -> TypedKey:
    isbn = typed_keys.read_isbn(text)
    return isbn if isbn.key and "://" not in text else _read_code_or_address(text, is_gtin=True)


def _read_code_or_address(text: str, *, is_gtin: bool) -> TypedKey:
    if "://" in text:
        return addresses.read_address(text)
    return typed_keys.read_code(text, is_gtin=is_gtin)


def _tidy_book_facts(facts: dict[str, str]) -> dict[str, str]:
    if year := year_in(facts.pop("year", "")):
        facts["year"] = year
    if "pages" in facts:
        facts["pages"] = facts["pages"].removesuffix(".0")
    return facts


ISBN = KeyKind(
    role="isbn",
    names=(_isbn_names("isbn", "13"), _isbn_names("isbn"), _isbn_names("13"), _isbn_names()),
    read=typed_keys.read_isbn,
    holds=layouts.is_isbn,
)
BARCODE = KeyKind(
    role="barcode",
    names=(columns.BARCODE_NAMES,),
    read=partial(_read_code_or_address, is_gtin=True),
    holds=to_gtin,
)
ISBN_OR_BARCODE = KeyKind(role="barcode", names=(_isbn_names("isbn"),), read=_read_isbn_or_barcode)
CODE = KeyKind(
    role="code",
    # A maker's number holds in every shop, and a shop's own may be the user's.
    names=(columns.PART_NUMBER_NAMES, columns.SKU_NAMES),
    read=partial(_read_code_or_address, is_gtin=False),
    rank=1,
    stricter=BARCODE,
)
PAGE = KeyKind(
    role="url", names=(columns.PAGE_NAMES,), read=addresses.read_address, holds=is_address, rank=2
)
SITE = replace(
    PAGE,
    names=tuple(map(re.compile, addresses.SITE_COLUMNS)),
    holds=addresses.starts_as_address,
)

BOOK_KEYS = KeyKinds(
    name="isbns",
    noun="ISBNs",
    kinds=(ISBN,),
    plain_kind=ISBN,
    no_column="has no column of ISBNs: name that column isbn, or give title and author",
    split_argument=layouts.split_isbn_argument,
    split_line=layouts.split_isbn_line,
    sheet_columns=(layouts.is_book_column,),
    find_header=layouts.book_header,
    is_table=layouts.is_book_table,
    looks_like_key=layouts.mentions_isbn,
    facts=("title", "author", "authors", "publisher", "year", "pages"),
    has_items=True,
    tidy_facts=_tidy_book_facts,
    by_title=True,
    merges_key_columns=True,
    skips_commented_rows=True,
)
PRODUCT_KEYS = KeyKinds(
    name="codes",
    noun="codes",
    kinds=(ISBN_OR_BARCODE, BARCODE, CODE, PAGE),
    plain_kind=CODE,
    no_column="has several columns: name the one to look up gtin, sku, code or title",
    split_argument=layouts.split_codes,
    split_line=layouts.split_code_line,
    sheet_columns=layouts.PRODUCT_COLUMNS,
    find_header=layouts.product_header,
    is_table=layouts.is_product_table,
    looks_like_key=lambda cell: to_gtin(cell) or is_address(cell),
    facts=("title", "name"),
    has_items=True,
    skips_heading=True,
)
SITE_KEYS = KeyKinds(
    name="urls",
    noun="addresses",
    kinds=(SITE,),
    plain_kind=SITE,
    is_table_file=addresses.is_table_file,
    split_argument=addresses.split_argument,
    split_line=lambda cells: addresses.split_addresses(layouts.without_comment(", ".join(cells))),
    sheet_columns=(addresses.SITE_COLUMNS.__contains__,),
    find_header=layouts.site_header,
    is_table=layouts.is_site_table,
    facts=("shop",),
    each_once=True,
)
PAGE_KEYS = replace(
    SITE_KEYS,
    kinds=(PAGE,),
    sheet_columns=(columns.PAGE_NAMES.fullmatch, *SITE_KEYS.sheet_columns),
    find_header=lambda table: table.header_naming(columns.PAGE_NAMES.fullmatch),
    is_table=lambda table, header: header is not None and layouts.has_several_columns(header),
    facts=PRODUCT_KEYS.facts,
    has_items=True,
    each_once=False,
    otherwise=SITE_KEYS,
)


def query_keys(column: str | None = None) -> KeyKinds:
    """Describe a list of free queries. In a table they are under `column`, "key" or "query"."""
    names = [snake_case(name) for name in (column, "key", "query", "queries") if name]
    query = KeyKind(
        role="query",
        names=[re.compile(re.escape(name)) for name in names],
        read=typed_keys.read_query,
    )
    return KeyKinds(
        name="queries",
        noun="queries",
        kinds=(query,),
        plain_kind=query,
        no_column=f"looks like a table, but has no column {names[0]!r}: "
        "give the queries' column that name, or list one query a line",
        split_argument=layouts.split_queries,
        split_line=lambda cells: [next(filter(None, cells))],
        sheet_columns=(names.__contains__,),
        find_header=partial(layouts.query_header, names),
        is_table=layouts.is_query_table,
        is_free_text=True,
    )
