"""The user's lists of product codes and addresses, and tables of sample products."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from crawler.errors import InputError
from crawler.extraction.subject import Seed, is_address
from crawler.files import names_file
from crawler.io.inputs.addresses import JSON_SUFFIXES, read_url, read_urls
from crawler.io.inputs.book_columns import field_columns, is_isbn_column
from crawler.io.inputs.samples import bookkeeping_columns, sample_rows
from crawler.io.inputs.table import Row, Table, distinct, read_table, snake_case
from crawler.io.inputs.typed_keys import TypedKey, read_code, read_isbn
from crawler.text.codes import to_gtin

_NUMBER = r"(?:_?(?:code|no|nr|number|nummer|id)s?)"
_GTIN = re.compile(
    rf"(?:(?:product|variant|item)_)?(?:(?:gtin|ean|upc|jan)(?:_?(?:8|1[234]|a|ean|upc))?s?|bar_?codes?)"
    rf"{_NUMBER}?"
)
# A maker's number holds in every shop, and a shop's own may be the user's.
_OTHER_CODES = (
    re.compile(rf"mpns?|(?:manufacturers?_|mfr_)?(?:part|model){_NUMBER}?"),
    re.compile(
        rf"codes?|keys?|(?:(?:product|variant|item)_)?skus?|r[eé]f(?:[eé]rence|erencia)?|c[oó]digo"
        rf"|codice|(?:product|item|stock|art|article|artikel|catalog(?:ue)?){_NUMBER}"
    ),
)
_ADDRESS = re.compile(r"(?:product_|page_)?(?:urls?|links?|address(?:es)?)")
_SEPARATORS = re.compile(r"[;|\t\n]|(?<!\d),|,(?!\d+E\+\d)", re.I)


def read_codes(argument: str) -> list[Seed]:
    """A seed for each code in a FILE or LIST. A line may give a product's address instead."""
    if names_file(argument):
        seeds = list(_from_file(argument))
    else:
        seeds = _bare_seeds(list(enumerate(_separate(argument), start=1)))
    if not seeds:
        raise InputError(f"There are no codes in {argument or 'the empty list'}.")
    return seeds


def read_product_addresses(argument: str) -> list[Seed]:
    """A seed for each address in a FILE or LIST, with the other columns of a table."""
    if names_file(argument) and Path(argument).suffix.lower() not in JSON_SUFFIXES:
        table = read_table(argument, _ADDRESS.fullmatch)
        header = table.header_naming(_ADDRESS.fullmatch)
        if header and sum(map(bool, header.cells)) > 1:
            columns = _matching(header, _ADDRESS)
            return list(_from_table(table, header, columns, addresses=True))
    return [Seed(number, url, url) for number, url in enumerate(read_urls(argument), start=1)]


def read_product_samples(path: str | Path) -> list[Seed]:
    """A seed for each row, with the row's cells as facts under the record's field names."""
    table = read_table(path, _is_code_column)
    if (header := table.header_naming(_is_code_column)) is None:
        raise InputError(f"{path} needs a header with a column called gtin, sku or mpn.")
    names, keys = distinct(map(snake_case, header.cells)), _code_columns(header)
    ignored = {"", *bookkeeping_columns(names) - {"site"}}
    known = field_columns(names) | ({"title": names.index("name")} if "name" in names else {})
    ignored |= {names[column] for column in (*keys, *known.values())} - {"sku", "mpn"}
    fields = {name: column for column, name in enumerate(names) if name not in ignored} | known
    if not fields.keys() - {"site", "sku", "mpn"}:
        raise InputError(f"{path} has only codes: add a column for each field, such as title.")
    seeds = []
    for row in sample_rows(table, header):
        column = next((column for column in keys if row.cell(column)), keys[0])
        typed = read_code(row.cell(column), is_gtin=bool(_GTIN.fullmatch(names[column])))
        facts = {name: cell for name, place in fields.items() if (cell := row.cell(place))}
        seeds.append(Seed(row.line, row.cell(column), *typed, facts))
    return seeds


def _from_file(path: str) -> Iterator[Seed]:
    table = read_table(path, _is_code_column)
    header = table.header_naming(_is_code_column) or table.header_naming(_ADDRESS.fullmatch)
    if header and sum(map(bool, header.cells)) > 1:
        return _from_table(table, header, [*_code_columns(header), *_matching(header, _ADDRESS)])
    first = table.header_by_shape()
    is_table = len(table.top) > 1 and not all(map(_has_digit, filter(None, first.cells)))
    if header or not is_table or len(first.cells) == 1:
        is_gtin = bool(header and _GTIN.fullmatch(snake_case(header.cells[0])))
        return iter(_bare_seeds(_listed(table, header), is_gtin=is_gtin))
    keys = table.columns_holding(to_gtin) or table.columns_holding(is_address)
    if not keys:
        raise InputError(f"{path} has several columns: call the one to look up gtin, sku or code.")
    if any(map(to_gtin, first.cells)) or any(map(is_address, first.cells)):
        return iter(_bare_seeds([(row.line, row.cell(keys[0])) for row in table.rows()]))
    return _from_table(table, first, keys)


def _listed(table: Table, header: Row | None) -> list[tuple[int, str]]:
    """The codes of a plain list. Words above them are its heading."""
    codes = [
        (row.line, code)
        for row in table.lines()
        if not header or (row.line > header.line and row.cells != header.cells)
        for code in _separate(re.sub(r"(^|\s)#.*", "", ";".join(row.cells)))
    ]
    if not header and len(codes) > 2 and not _has_digit(codes[0][1]):
        return codes[all(_has_digit(code) for _, code in codes[1:]) :]
    return codes


def _from_table(
    table: Table, header: Row, keys: Sequence[int], *, addresses: bool = False
) -> Iterator[Seed]:
    """A seed for each row, by the best of its codes. Its other codes are the user's own columns."""
    names = distinct(map(snake_case, header.cells))
    others = {name: column for column, name in enumerate(names) if name and column != keys[0]}
    title = field_columns(names).get("title", others.get("name"))
    barcodes = table.columns_holding(to_gtin)
    for row in table.rows(below=header):
        column = next((column for column in keys if row.cell(column)), keys[0])
        query = row.cell(column)
        if addresses or _ADDRESS.fullmatch(names[column]):
            key, note = _typed_address(query)
        elif "isbn" in names[column] and (isbn := read_isbn(query)).key:
            key, note = isbn
        else:
            key, note = _typed(query, is_gtin=_is_gtin_column(names[column]) or column in barcodes)
        if problem := table.overflow(row, header):
            yield Seed(row.line, query, key, f"its other cells were not read: {problem}")
            continue
        facts = {"title": row.cell(title)} if title is not None and row.cell(title) else {}
        columns = {name: row.cell(place) for name, place in others.items()}
        yield Seed(row.line, query, key, note, facts, columns)


def _bare_seeds(codes: Sequence[tuple[int, str]], *, is_gtin: bool = False) -> list[Seed]:
    are_gtins = is_gtin or 2 * sum(bool(to_gtin(code)) for _, code in codes) > len(codes)
    return [Seed(line, code, *_typed(code, is_gtin=are_gtins)) for line, code in codes]


def _typed(text: str, *, is_gtin: bool) -> TypedKey:
    return _typed_address(text) if "://" in text else read_code(text, is_gtin=is_gtin)


def _typed_address(text: str) -> TypedKey:
    try:
        return TypedKey(read_url(text))
    except InputError as error:
        return TypedKey(None, str(error).rstrip(".") if text else "the address's cell is empty")


def _separate(text: str) -> list[str]:
    """Split a list of codes, but not 5,01235E+12, or an address at its commas."""
    if "://" in text:
        parts = re.split(r"[,;\s]+(?=https?://)", text.strip())
        parts = [one for part in parts for one in ([part] if "://" in part else _separate(part))]
    else:
        parts = _SEPARATORS.split(text)
    return list(filter(None, map(str.strip, parts)))


def _code_columns(header: Row) -> list[int]:
    """The columns of codes, best first."""
    names = [snake_case(cell) for cell in header.cells]
    gtins = [column for column, name in enumerate(names) if _is_gtin_column(name)]
    return [*gtins, *(column for kind in _OTHER_CODES for column in _matching(header, kind))]


def _matching(header: Row, pattern: re.Pattern[str]) -> list[int]:
    return [n for n, cell in enumerate(header.cells) if pattern.fullmatch(snake_case(cell))]


def _is_gtin_column(name: str) -> bool:
    return bool(_GTIN.fullmatch(name)) or is_isbn_column(name)


def _is_code_column(name: str) -> bool:
    return _is_gtin_column(name) or any(kind.fullmatch(name) for kind in _OTHER_CODES)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
