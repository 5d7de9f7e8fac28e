"""The user's ISBN lists and tables of sample books."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from crawler.errors import InputError
from crawler.extraction.subject import Seed, title_key
from crawler.files import names_file, no_such_file
from crawler.io.inputs.book_columns import field_columns, is_isbn_column
from crawler.io.inputs.samples import bookkeeping_columns, sample_rows
from crawler.io.inputs.table import Row, Table, distinct, read_table, snake_case
from crawler.io.inputs.typed_keys import TypedKey, looks_like_isbn, read_isbn
from crawler.text.isbn import find_isbns
from crawler.text.keys import as_key

_YEAR = re.compile(r"(?<![0-9])(?:1[4-9]|20)[0-9]{2}(?![0-9])")
_NOTHING: dict[str, str] = {}  # Shared, so that a long list does not hold two dicts a line.


def read_isbns(argument: str) -> list[Seed]:
    """A seed for each book in a FILE or LIST. An invalid one has no key, and a note on why."""
    if names_file(argument):
        seeds = list(_from_file(argument))
    else:
        typed = _separate(argument.strip())
        if len(typed) == 1 and re.search(r"[^\W\d]{2}", typed[0]) and not _is_meant(typed[0]):
            raise no_such_file(argument)
        seeds = [_bare_seed(number, text) for number, text in enumerate(typed, start=1)]
    if not seeds:
        raise InputError(f"There are no ISBNs in {argument or 'the empty list'}.")
    return seeds


def read_book_samples(path: str | Path) -> list[Seed]:
    """A seed for each row, with the row's other cells as facts under the record's field names."""
    table = read_table(path, is_isbn_column)
    header = table.header_naming(is_isbn_column)
    if header is None:
        raise InputError(f"{path} needs a header with a column called isbn, isbn13 or isbn10.")
    names = distinct(map(snake_case, header.cells))
    keys = _named_isbn_columns(names)
    ignored = {"", *bookkeeping_columns(names), *(names[column] for column in keys)}
    fields = {name: column for column, name in enumerate(names) if name not in ignored}
    known = field_columns(names)
    fields = {name: column for name, column in fields.items() if column not in known.values()}
    fields |= known
    if not fields:
        raise InputError(f"{path} has only ISBNs: add a column for each field, such as title.")
    seeds = []
    for row in sample_rows(table, header):
        query, reading = _best_reading(row, keys)
        seeds.append(Seed(row.line, query, *reading, _facts(row, fields)))
    return seeds


def _from_file(path: str) -> Iterator[Seed]:
    table = read_table(path, lambda name: is_isbn_column(name) or _is_title_column(name))
    header = table.header_naming(is_isbn_column)
    if not header and (titled := table.header_naming(_is_title_column)):
        known = field_columns([snake_case(cell) for cell in titled.cells])
        has_isbns = table.columns_holding(lambda cell: read_isbn(cell).key)
        if known.keys() & {"author", "authors"} and not has_isbns:
            return _from_table(table, titled, [])
    if header and sum(map(bool, header.cells)) > 1:
        names = [snake_case(cell) for cell in header.cells]
        return _from_table(table, header, _named_isbn_columns(names))
    first = table.header_by_shape()
    if header or len(first.cells) == 1:
        return _from_lines(row for row in table.lines() if not _is_heading(row, header))
    if not any(_is_meant(cell) for row in table.top for cell in row.cells):
        raise InputError(
            f"{path} has no column of ISBNs: call that column isbn, or give title and author."
        )
    keys = table.columns_holding(lambda cell: read_isbn(cell).key)
    if keys and not any(map(_is_meant, first.cells)):
        return _from_table(table, first, keys)
    if keys and not all(map(_is_meant, filter(None, first.cells))):
        return _from_lines(_only(keys, row) for row in table.rows())
    return _from_lines(table.rows() if keys else table.lines())


def _is_title_column(name: str) -> bool:
    return "title" in field_columns([name])


def _only(keys: list[int], row: Row) -> Row:
    """The row's ISBN cells, so that an order number beside them is not taken for one."""
    cells = [row.cell(column) for column in keys]
    return Row(row.line, cells) if any(map(_is_meant, cells)) else row


def _is_heading(row: Row, header: Row | None) -> bool:
    """Whether the row is a single column's header, or a title above it."""
    if header is None:
        return False
    if row.line <= header.line:
        return not any(map(_is_meant, row.cells))
    return row.cells == header.cells


def _from_table(table: Table, header: Row, keys: list[int]) -> Iterator[Seed]:
    """A seed for each row, however many ISBNs the row gives for its book."""
    names = distinct(map(snake_case, header.cells))
    others = {name: column for column, name in enumerate(names) if name and column not in keys}
    known = field_columns(names)
    wanted = ("title", "author", "authors", "publisher", "year", "pages")
    fields = {field: known[field] for field in wanted if field in known}
    for row in table.rows(below=header):
        if row.cells[0].startswith("#") and (0 in keys or not any(row.cells[1:])):
            continue
        query, (isbn13, note) = _best_reading(row, keys)
        if problem := table.overflow(row, header):
            yield Seed(row.line, query, isbn13, f"its other cells were not read: {problem}")
            continue
        facts = _facts(row, fields)
        if author := facts.get("author") or facts.pop("authors", "").split(" & ")[0]:
            facts["author"] = author.split(";")[0].strip()
        facts.pop("authors", None)
        columns = {name: row.cell(column) for name, column in others.items()}
        if not any(map(str.isdigit, query)) and "title" in facts:  # Also "n/a" is no ISBN.
            query = " / ".join(facts[name] for name in ("title", "author") if name in facts)
            isbn13, note = _by_title(facts)
        yield Seed(row.line, query, isbn13, note, facts, columns)


def _by_title(facts: dict[str, str]) -> TypedKey:
    if not (as_key(facts["title"]) and as_key(facts.get("author", ""))):
        return TypedKey(None, "with no ISBN, a book needs both a title and an author")
    return TypedKey(title_key(facts["title"], facts["author"]))


def _from_lines(rows: Iterable[Row]) -> Iterator[Seed]:
    """A seed for each ISBN on the lines of a list with no header. Words beside it are notes."""
    for row in rows:
        line = re.sub(r"(^|\s)#.*", "", "; ".join(filter(None, row.cells)))
        parts = _separate(line)
        if len(parts) > 1:
            parts = list(filter(_is_meant, parts)) or [line]
        seeds = (_bare_seed(row.line, part) for part in parts)
        books: dict[str, Seed] = {}
        for seed in seeds:
            books.setdefault(seed.key or seed.query, seed)
        yield from books.values()


def _separate(text: str) -> list[str]:
    """Split a list of ISBNs, but not 978 0 8044 2957 3 or 9,78052E+12."""
    if text.isdigit() or _is_one_number(text):
        return [text]
    parts = []
    for part in filter(None, map(str.strip, re.split(r"[,;|\t\n]", text))):
        words = part.split()
        parts += words if all(map(looks_like_isbn, words)) else [part]
    return parts


def _is_one_number(text: str) -> bool:
    return len(text) <= 20 and looks_like_isbn(text) and sum(map(str.isdigit, text)) <= 18


def _is_meant(text: str) -> bool:
    return looks_like_isbn(text) or bool(find_isbns(text) or read_isbn(text).key)


def _bare_seed(line: int, text: str) -> Seed:
    return Seed(line, text, *read_isbn(text), _NOTHING, _NOTHING)


def _named_isbn_columns(names: list[str]) -> list[int]:
    """The ISBN columns, best first: ISBN-13, the book's own ISBN, then lists and barcodes."""
    columns = [column for column, name in enumerate(names) if is_isbn_column(name)]
    return sorted(columns, key=lambda n: ("isbn" not in names[n], "13" not in names[n]))


def _best_reading(row: Row, keys: list[int]) -> tuple[str, TypedKey]:
    readings = [(cell, read_isbn(cell)) for cell in map(row.cell, keys) if cell.strip("[]")]
    return min(
        readings or [("", read_isbn(""))],
        key=lambda typed: (typed[1].key is None, bool(typed[1].note)),
    )


def _facts(row: Row, fields: dict[str, int]) -> dict[str, str]:
    facts = {field: cell for field, column in fields.items() if (cell := row.cell(column))}
    if year := _YEAR.search(facts.pop("year", "")):
        facts["year"] = year[0]
    if "pages" in facts:
        facts["pages"] = facts["pages"].removesuffix(".0")
    return facts
