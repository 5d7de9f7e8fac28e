"""The kind of a column's values, and the parts of what a page runs together."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from crawler.extraction.discovery.naming import snake_case
from crawler.extraction.discovery.site import Column, Origin
from crawler.extraction.kinds import NO_VALUE, UNDATED, Kind, StrictType
from crawler.extraction.rules import Trim
from crawler.extraction.typed_fields import CODE_NAME, are_phone_numbers
from crawler.text.codes import to_isbn13
from crawler.text.dates import YEAR, iso_dates, without_closing_date, without_dates
from crawler.text.keys import words_in
from crawler.text.numbers import Amount, amounts, words_beside
from crawler.text.phrases import Phrases

_MULTIPLIER, _RANGE = Phrases("fields", "multiplier"), Phrases("fields", "range")
_LIST_NAME, _BYLINE = Phrases("fields", "list_name"), Phrases("fields", "byline")
_NO_UNIT = Phrases("fields", "no_unit", "range")
_MONEY_NAME = re.compile(r"price|salary|cost|msrp|fee\b")
_UNIT = re.compile(r"\d ?(%|[^\W\d_]{2,}(?: [^\W\d_]+)?)\W*$")
_URL = re.compile(r"https?://\S+")
_TIME = re.compile(r"T?\d\d?[:.]\d\d\S*(?: ?[ap]\.?m\.?)?", re.IGNORECASE)
# Part of a code, a time or a score, and no number of its own.
_NO_NUMBER = re.compile(
    r"(?<![\d.,])0\d|(?<![\d.,])\d{8}|[^\W\d][-/_]?\d|\d[:/_-]\d|\d\.\d+\.\d+(?<!\.\d{3})"
)
_SEPARATORS = [(" | ",), (" · ",), (" • ",), (" — ",), (" – ",), (" - ",)]
_BRACKETS = (" (", ")")
_REGULAR = 0.85
_MOST_PARTS = 6
_LONGEST_SPLIT = 200


def typed_parts(column: Column) -> list[Column]:
    """Return the column with its kind or, where it runs several values together, its parts."""
    if column.kind is not Kind.TEXT or column.form or column.cut.after_last:
        return [column]
    if column.origin is Origin.HEADING:
        parts = _by_separator(column, [*_SEPARATORS, _BRACKETS])[1:]
        return [column, *(part for part in parts if part.kind is not Kind.TEXT)]
    _drop_byline(column)
    column.kind = kind_of(column.name, column.texts)
    if column.kind is not Kind.TEXT or column.many or _as_list(column):
        return [column]
    return _parts(column) or [column]


def _parts(column: Column) -> list[Column]:
    if max(map(len, column.texts)) > _LONGEST_SPLIT:
        return []
    if _share(column.texts, _is_range) > 0.5:
        return _by_numbers(column)
    parts = _by_separator(column, _SEPARATORS) or _before_date(column) or _by_numbers(column)
    return parts or _by_separator(column, [_BRACKETS])


def kind_of(name: str, texts: Sequence[str]) -> Kind:
    """Return the kind that nearly all of the texts are of. Codes are text."""
    texts = [text for text in texts if not NO_VALUE.is_all_of(text)]
    if not texts or _share(texts, lambda text: len(text) > 100 and " " in text) > 0.2:
        return Kind.TEXT
    if _share(texts, _URL.fullmatch) >= _REGULAR:
        return Kind.URL
    if _share(texts, _is_date) >= 0.75:
        return Kind.DATE
    if are_phone_numbers(name, texts, 0.6):
        return Kind.PHONE
    if "isbn" in name and _share(texts, to_isbn13) >= _REGULAR:
        return Kind.ISBN
    if CODE_NAME.search(words_in(name)):
        return Kind.TEXT
    return _kind_of_numbers(name, texts)


def unit_of(column: Column) -> str:
    """Return the word that follows most of the column's numbers, or ""."""
    units = Counter(unit for text in column.texts for unit in _UNIT.findall(text.lower())[:1])
    unit = next((unit for unit, count in units.items() if count > len(column.texts) / 2), "")
    return snake_case(unit)


def _kind_of_numbers(name: str, texts: Sequence[str]) -> Kind:
    numeric = [text for text in texts if re.search(r"\d", text)]
    wordings = Counter(words for text in numeric if (words := _wording(text)) is not None)
    if not wordings:
        return Kind.TEXT
    words = wordings.most_common(1)[0][0]
    fitting = [text for text in numeric if _wording(text) in (words, frozenset())]
    if _share(fitting, _signed) > 0.5:
        # As amounts, many ranges would be lost, but "Competitive" loses nothing.
        is_usual = len(fitting) >= max(0.65 * len(numeric), 0.45 * len(texts))
        return Kind.PRICE if is_usual and _share(numeric, _is_range) < 0.2 else Kind.TEXT
    if len(fitting) < max(_REGULAR * len(numeric), 0.7 * len(texts)):
        return Kind.TEXT
    return _kind_without_currency(name, fitting, has_unit=bool(words))


def _kind_without_currency(name: str, texts: Sequence[str], *, has_unit: bool) -> Kind:
    if any(map(_NO_NUMBER.search, texts)) or _look_like_postcodes(name, texts):
        return Kind.TEXT
    if all(YEAR.fullmatch(text.strip("()[]")) for text in texts):
        return Kind.YEAR
    return Kind.PRICE if _MONEY_NAME.search(name) and not has_unit else Kind.NUMBER


def _wording(text: str) -> frozenset[str] | None:
    """Return the words beside the text's one number, or None if it is more than a number."""
    found = amounts(text, dot_groups=True)
    amount = next((one for one in found if one.currency), found[0]) if found else None
    if amount is None or (len(found) > 1 and not amount.currency):
        return None
    words = words_beside(text, amount)
    is_scaled = any(map(_MULTIPLIER.is_all_of, words)) or (amount.currency and "m" in words)
    if not amount.currency and len(text.split()) > 5:
        return None
    return None if "#" in words or is_scaled or len(words) > 3 else words


def _look_like_postcodes(name: str, texts: Sequence[str]) -> bool:
    is_counted = _MONEY_NAME.search(name) or re.search("count|number_of|mile|total", name)
    are_alike = all(map(str.isdecimal, texts)) and len(set(map(len, texts))) == 1
    return are_alike and len(texts[0]) >= 5 and not is_counted


def _signed(text: str) -> list[Amount]:
    return [amount for amount in amounts(text, dot_groups=True) if amount.currency]


def _is_range(text: str) -> bool:
    found = amounts(text, dot_groups=True)
    return len(found) == 2 and _RANGE.is_all_of(text[found[0].end : found[1].start].strip())


def _is_date(text: str) -> bool:
    """Return whether the text is one date, with at most a few words such as "Posted on Monday"."""
    if len(iso_dates(text, day_first=True)) != 1:
        return False
    rest = _TIME.sub("", without_dates(text))
    is_after_a_name = without_closing_date(text) != text and not re.search(r"day\b|:", text)
    return len(re.findall(r"\w+", rest)) <= 3 and not is_after_a_name and not re.search(r"\d", rest)


def _share(texts: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(text)) for text in texts) / (len(texts) or 1)


def _drop_byline(column: Column) -> None:
    """Make "by Ada Voss" an author."""
    if column.origin is Origin.PLACE and not column.many and all(map(_BYLINE.opens, column.texts)):
        for page, cell in column.cells.items():
            name = cell.text[len(_BYLINE.search(cell.text)) :].strip(" :")
            column.cells[page] = cell._replace(values=(name or cell.text,))
        column.name = column.name or "by"


def _as_list(column: Column) -> bool:
    """Split "Crime, Drama" under a label such as "Genres". Return whether the column is a list."""
    if not _LIST_NAME.search(words_in(column.name)):
        return False
    for mark in ("; ", " | ", ", "):
        members = [member for text in column.texts for member in text.split(mark)]
        if len(members) > len(column.texts) and max(len(one.split()) for one in members) <= 6:
            column.cut = Trim(split=(mark,))
            return True
    return False


def _part(column: Column, name: str, cut: Trim, kind: Kind | None = None, form: str = "") -> Column:
    """Return the column of what a cut leaves of each value."""
    cells = {}
    for page, cell in column.cells.items():
        text = next(iter(cut.pieces(cell.text)), "")
        if kind in (Kind.NUMBER, Kind.PRICE):
            found = amounts(text, dot_groups=True)[cut.index :]
            text = text[found[0].start : found[0].end] if found else ""
        elif kind:
            text = next(iter(StrictType(kind, form).find(text, day_first=True)), "")
        if text:
            cells[page] = cell._replace(values=(text,))
    origin = Origin.PLACE if column.origin is Origin.HEADING else column.origin
    part = Column(cells, origin, name, form=form, whole=column, cut=cut)
    part.kind = kind or kind_of(name, part.texts)
    return part


def _before_date(column: Column) -> list[Column]:
    """Part "Plover House; 2nd edition (1 June 2010)" into a name and a date."""
    names = list(map(without_closing_date, column.texts))
    if sum(name != text for name, text in zip(names, column.texts, strict=True)) < 0.6 * len(names):
        return []
    remarks = Counter(name.split()[-1] for name in names if "; " in name)
    has_remarks = remarks and remarks.most_common(1)[0][1] >= max(2, 0.6 * remarks.total())
    name = _part(
        column, column.name, Trim(before=(";",) if has_remarks else ()), Kind.TEXT, UNDATED
    )
    return [name, _part(column, _joined(column.name, "date"), Trim(index=-1), Kind.DATE)]


def _by_numbers(column: Column) -> list[Column]:
    """Add the numbers of "27 city / 36 highway" and of "£30,000 to £35,000" to the text."""
    shapes = Counter(map(_between_numbers, column.texts))
    shape, count = shapes.most_common(1)[0]
    if count < _REGULAR * len(column.texts) or not 3 <= len(shape) <= 4:
        return []
    example = next(text for text in column.texts if _between_numbers(text) == shape)
    if not (units := _names_of_numbers(example)):
        return []
    kind = Kind.PRICE if len(_signed(example)) == len(units) else Kind.NUMBER
    names = [_joined(column.name, snake_case(unit)) for unit in units]
    return [column, *(_part(column, one, Trim(index=at), kind) for at, one in enumerate(names))]


def _names_of_numbers(text: str) -> list[str]:
    """Return a word for each of the text's numbers, or none unless each has one of its own."""
    if len(text) > 45 or _MULTIPLIER.search(text):
        return []
    if _is_range(text) and _signed(text):
        return ["min", "max"]
    after = _between_numbers(text)[1:]
    units = [next(iter(re.findall(r"[^\W\d_]{2,}", words)), "").lower() for words in after]
    named = {unit for unit in units if unit and not _NO_UNIT.is_all_of(unit)}
    return units if len(named) == len(units) else []


def _between_numbers(text: str) -> tuple[str, ...]:
    edges = [
        0,
        *(at for one in amounts(text, dot_groups=True) for at in (one.start, one.end)),
        None,
    ]
    return tuple(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _by_separator(column: Column, separators: Sequence[tuple[str, ...]]) -> list[Column]:
    """Part "Acme · Leeds · 1 June 2010", if nearly every page has as many parts."""
    for marks in separators:
        counts = Counter(len(Trim(split=marks).pieces(text)) for text in column.texts)
        size, count = counts.most_common(1)[0]
        if not 1 < size <= _MOST_PARTS or count < max(3, _REGULAR * len(column.texts)):
            continue
        parts = [one for one in _separated(column, marks, size) if one.cells]
        if column.origin is Origin.PLACE and len(marks) == 1:
            return parts
        # A label names the whole. Only what is plainly another kind of value is taken from it.
        typed = [part for part in parts[1:] if part.kind is not Kind.TEXT]
        return [parts[0], *typed] if len(typed) == len(parts) - 1 > 0 else [column, *typed]
    return []


def _separated(column: Column, marks: tuple[str, ...], size: int) -> Iterator[Column]:
    first = _part(column, column.name, Trim(before=marks[:1]))
    yield first
    for number in range(2, size + 1):
        part = _part(column, "", Trim(split=marks, part=number, of=size))
        ending = (unit_of(part) or "value") if part.kind is Kind.NUMBER else part.kind.value
        is_named = column.origin in (Origin.LABEL, Origin.CAPTION) and part.kind is not Kind.TEXT
        yield replace(part, name=_joined(column.name, ending) if is_named else "")


def _joined(name: str, ending: str) -> str:
    return f"{name}_{ending}" if name else ending
