"""For each kind of list: where its header is, whether it is a table, and how a line is split."""

import re
from collections.abc import Callable, Sequence

from crawler.documents.page import squeeze
from crawler.files import no_such_file
from crawler.io.inputs import columns
from crawler.io.inputs.addresses import SITE_COLUMNS, starts_as_address
from crawler.io.inputs.table import Row, Table, snake_case
from crawler.io.inputs.typed_keys import looks_like_isbn, read_isbn
from crawler.text.codes import find_gtins, find_isbns, to_gtin

_COMMENT = re.compile(r"(^|\s)#.*")
_BETWEEN_CODES = re.compile(r"[;|\t\n]|(?<!\d),|,(?!\d+E\+\d)", re.I)
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]+[a-zà-ÿа-я][.,;:!?]?(?!\S)")
_WORDS_OF_SENTENCE = 3
_CODE_NAMES = (columns.BARCODE_NAMES, columns.PART_NUMBER_NAMES, columns.SKU_NAMES)


def without_comment(line: str) -> str:
    return _COMMENT.sub("", line)


def has_several_columns(header: Row) -> bool:
    """Return True if a column after the first has a name. A row index has none."""
    return any(header.cells[1:])


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def is_isbn(text: str) -> bool:
    return bool(read_isbn(text).key)


def mentions_isbn(text: str) -> bool:
    """Return True if the text has an ISBN, or was meant as one."""
    return looks_like_isbn(text) or bool(find_isbns(text)) or is_isbn(text)


def is_book_column(name: str) -> bool:
    return bool(columns.ISBN_NAMES.fullmatch(name)) or _is_title_column(name)


def book_header(table: Table) -> Row | None:
    """Find the header that names ISBNs or, in a table that has none, titles and authors."""
    if header := table.header_naming(columns.ISBN_NAMES.fullmatch):
        return header
    if header := table.header_naming(_is_title_column):
        authors = columns.field_columns(header.names, ("author", "authors"))
        if authors and not table.columns_holding(is_isbn):
            return header
    return None


def is_book_table(table: Table, header: Row | None) -> bool:
    """Return False for a plain list, where words with commas may stand beside the ISBNs."""
    if header:
        return has_several_columns(header)
    if len(table.header_by_shape().cells) == 1:
        return False
    has_isbns = any(mentions_isbn(cell) for row in table.top for cell in row.cells)
    return not has_isbns or bool(table.columns_holding(is_isbn))


def split_isbn_argument(argument: str) -> list[str]:
    """Split a typed list of ISBNs. One word alone is a mistyped file name."""
    parts = _split_isbns(argument.strip())
    if len(parts) == 1 and re.search(r"[^\W\d]{2}", parts[0]) and not mentions_isbn(parts[0]):
        raise no_such_file(argument)
    return parts


def split_isbn_line(cells: Sequence[str]) -> list[str]:
    """Return the ISBNs of a line, without the words beside them."""
    line = without_comment("; ".join(filter(None, cells)))
    parts = _split_isbns(line)
    if len(parts) > 1:
        return list(filter(mentions_isbn, parts)) or [line]
    return parts


def _split_isbns(text: str) -> list[str]:
    """Split a list of ISBNs, but not 978 0 8044 2957 3 or 9,78052E+12."""
    if text.isdigit() or _is_one_number(text):
        return [text]
    return [isbn for part in re.split(r"[,;|\t\n]", text) for isbn in _split_at_spaces(part)]


def _is_one_number(text: str) -> bool:
    return len(text) <= 20 and looks_like_isbn(text) and sum(map(str.isdigit, text)) <= 18


def _is_title_column(name: str) -> bool:
    return bool(columns.names_of("title").fullmatch(name))


def _split_at_spaces(text: str) -> list[str]:
    """Split at spaces only if each word is a whole ISBN or barcode, valid or not."""
    words = text.split()
    if len(words) < 2 or all(looks_like_isbn(word) or to_gtin(word) for word in words):
        return words
    return [text.strip()]


def is_code_column(name: str) -> bool:
    return any(names.fullmatch(name) for names in _CODE_NAMES)


def _is_name_column(name: str) -> bool:
    return _is_title_column(name) or bool(columns.names_of("name").fullmatch(name))


PRODUCT_COLUMNS: Sequence[Callable[[str], object]] = (
    is_code_column,
    columns.PAGE_NAMES.fullmatch,
    _is_name_column,
)


def product_header(table: Table) -> Row | None:
    """Find the header. A product in a row below it may be called "Key", or be of type "Item"."""

    def likeness(row: Row) -> tuple[int, bool]:
        known = sum(any(test(name) for test in PRODUCT_COLUMNS) for name in row.names)
        known += len(columns.field_columns(row.names, ("price", "brand", "description")))
        return known, row in table.top[:2]

    headers = filter(None, map(table.header_naming, PRODUCT_COLUMNS))
    header = max(headers, key=likeness, default=None)
    if header is None or any(test(name) for test in PRODUCT_COLUMNS[:2] for name in header.names):
        return header
    # "Products" may be the heading of a sheet, or of a list of codes.
    if has_several_columns(header):
        return header if header.line <= table.header_by_shape().line else None
    return header if title_column(table, header) else None


def title_column(table: Table, header: Row) -> Table | None:
    """Return the table as one column, in which a comma is text, if it is a list of titles."""
    if has_several_columns(header) or not _is_name_column(header.names[0]):
        return None
    below = [row for row in table.top if row.line > header.line]
    if table.separator == "\t" or not table.text:
        if any(map(has_several_columns, below)):
            return None
    elif below and len(below[0].cells) > 1 and any(map(is_code_column, below[0].names)):
        return None
    codes = sum(_looks_like_code(row.cells[0]) for row in below)
    if 2 * codes > len(below) and not _is_title_column(header.names[0]):
        return None
    return table if len(header.cells) > 1 else table.as_one_column()


def _looks_like_code(cell: str) -> bool:
    return bool(to_gtin(cell)) or "://" in cell or (has_digit(cell) and " " not in cell)


def is_prose(table: Table) -> bool:
    """Return True if most of the text is sentences, and few of its lines have a code."""
    widths = {len(row.cells) for row in table.top}
    if len(table.top) > 1 and len(widths) == 1 and widths != {1}:
        return False
    sentences = codes = total = 0
    for row in table.top:
        line = without_comment(" ".join(row.cells))
        total += len(line)
        if find_isbns(line) or find_gtins(line) or "://" in line:
            codes += 1
        if len(_PLAIN_WORD.findall(line)) >= _WORDS_OF_SENTENCE or "。" in line:
            sentences += len(line)
        elif any(map(_looks_like_code, row.cells)):
            codes += 1
    return 2 * sentences > total and 2 * codes < len(table.top)


def is_product_table(table: Table, header: Row | None) -> bool:
    """Return False for a plain list, which may have several codes a line."""
    if header:
        return has_several_columns(header)
    first = table.header_by_shape().cells
    return len(table.top) > 1 and len(first) > 1 and not all(map(has_digit, filter(None, first)))


def split_code_line(cells: Sequence[str]) -> list[str]:
    return split_codes(without_comment(";".join(cells)))


def split_codes(text: str) -> list[str]:
    """Split a list of codes, but not 5,01235E+12, or an address at its commas."""
    codes = []
    for part in re.split(r"[,;\s]+(?=https?://)", text) if "://" in text else [text]:
        if "://" in part:
            codes.append(part.strip())
        else:
            codes += [code for one in _BETWEEN_CODES.split(part) for code in _split_at_spaces(one)]
    return codes


def site_header(table: Table) -> Row | None:
    """Find the header that names addresses. One cell alone may name them as products' pages."""
    header = table.header_naming(SITE_COLUMNS.__contains__)
    first = table.top[0]
    is_alone = len(first.cells) == 1 and columns.PAGE_NAMES.fullmatch(snake_case(first.cells[0]))
    return header or (first if is_alone else None)


def is_site_table(table: Table, header: Row | None) -> bool:
    """Return False for a plain list, which may have several addresses a line."""
    if header:
        return len(header.cells) > 1
    first = table.header_by_shape().cells
    is_header = len(first) > 1 and not any(map(starts_as_address, first))
    return is_header and bool(table.columns_holding(starts_as_address))


def query_header(names: Sequence[str], table: Table) -> Row | None:
    """Find the header. Further down, "Key" is a query, unless only a title stands above it."""
    header = table.header_naming(names.__contains__)
    if header is None or header.line <= table.header_by_shape().line:
        return header
    above = [row.line for row in table.top if row.line < header.line]
    return header if len(above) <= 2 and above[-1] < header.line - 1 else None


def is_query_table(table: Table, header: Row | None) -> bool:
    """Return True for lines such as name,year, but not Yes, Mostly or 20,000 Leagues."""
    if header:
        return len(header.cells) > 1
    if sum(map(bool, table.header_by_shape().cells)) < 2:
        return False
    if table.separator in (None, "\t"):
        return True
    first = table.lines()[0].cells[0]
    is_even = len(table.top) > 1 and len({len(row.cells) for row in table.top}) == 1
    return is_even and not re.search(rf"{re.escape(table.separator)}[ \d]", first)


def split_queries(argument: str) -> list[str]:
    """Return the items of a comma-separated list, trimmed, each once."""
    return list(dict.fromkeys(filter(None, map(squeeze, argument.split(",")))))
