"""A shop's wrapper, from what is known of some books and what their pages say themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.documents.page import Page, squeeze
from crawler.extraction.induction.learner import Induction, induce
from crawler.extraction.kinds import Kind
from crawler.extraction.target import Sample
from crawler.extraction.teacher import Example
from crawler.extraction.wrapper import Field, Wrapper
from crawler.subjects.books.adapting import adapted
from crawler.subjects.books.consensus import agreed_guesses
from crawler.subjects.books.guess import Value
from crawler.subjects.books.record import FIELDS
from crawler.subjects.books.synthetic_pages import SOLD_OUT, as_shown, sold_out, without_echoes
from crawler.subjects.books.values import clean
from crawler.subjects.products.hidden import hidden_stock_messages, reading_only_shown

_KINDS = {
    **dict.fromkeys(("title", "authors", "publisher", "availability", "format"), Kind.TEXT),
    "isbn13": Kind.ISBN,
    "year": Kind.YEAR,
    "pages": Kind.NUMBER,
    "price": Kind.PRICE,
}
_NOT_LEARNED = frozenset({"isbn", "isbn13", "isbn10", "currency"})
# Known values that a rule gives back this often were copied from the shop, a few slips allowed.
_COPIED = 0.7
_FIRST_PAGES = 10
_DECOYS = 4
_NO_TITLE = "no heading, label or markup names it, so give samples with a title column"

# One field's value for each page, or None.
Column = list[Value | None]


def learn_book_wrapper(examples: Sequence[Example]) -> Induction:
    """The page's own labels teach first. Known values overrule them where they match exactly."""
    # A book seen twice would make its values look like the template's words.
    in_order = sorted(examples, key=lambda example: (example.key or "", example.page.url))
    examples = list({example.key or example.page.url: example for example in in_order}.values())
    pages = [example.page for example in examples]
    known = _columns([_known_values(example) for example in examples])
    guessed = _columns(agreed_guesses(pages))
    own = _from_guesses(pages, guessed)
    fields = dict(own.fields)
    stock = guessed.get("availability") or [None] * len(pages)
    for name, rival in _from_decoys(examples, stock).items():
        if name not in fields or not _missed(name, rival, pages, stock):
            fields[name] = rival
    fields |= _from_shown_stock(pages, stock)
    disputed = {
        name: column
        for name, column in known.items()
        if _is_disputed(name, fields.get(name), pages, column)
    }
    taught = _induce(pages, disputed)
    for name, rival in taught.wrapper.fields.items():
        if name not in fields or _overrules(name, rival, fields[name], pages, known[name]):
            fields[name] = rival
    failures = {"title": _NO_TITLE, **taught.failures}
    return Induction(
        Wrapper(
            {name: fields[name] for name in (*FIELDS, *known) if name in fields},
            own.landmarks or taught.wrapper.landmarks,
        ),
        {name: reason for name, reason in failures.items() if name not in fields},
    )


def _from_guesses(pages: Sequence[Page], guessed: Mapping[str, Column]) -> Wrapper:
    """A few pages teach most fields. Only a field that then misses on the rest meets them all."""
    wrapper = _induce(pages[:_FIRST_PAGES], guessed).wrapper
    unsettled = {
        name: column
        for name, column in guessed.items()
        if len(pages) > _FIRST_PAGES
        and (name not in wrapper.fields or _missed(name, wrapper.fields[name], pages, column))
    }
    return replace(wrapper, fields={**wrapper.fields, **_induce(pages, unsettled).wrapper.fields})


def _known_values(example: Example) -> dict[str, Value]:
    values: dict[str, Value] = {
        name: value if isinstance(value, list) else str(value)
        for name, value in example.known.items()
        if value
    }
    if author := values.pop("author", None):
        values.setdefault("authors", author)
    return values


def _columns(rows: Sequence[Mapping[str, Value]]) -> dict[str, Column]:
    names = dict.fromkeys(name for row in rows for name in row if name not in _NOT_LEARNED)
    return {name: [row.get(name) for row in rows] for name in names}


def _induce(pages: Sequence[Page], columns: Mapping[str, Column]) -> Induction:
    if not columns:
        return Induction(Wrapper({}), {})
    samples = [
        Sample(page, {name: _taught(name, column[at]) for name, column in columns.items()})
        for at, page in enumerate(pages)
    ]
    # Structured data writes availability and format as schema.org's addresses.
    addresses = {
        name: Kind.URL
        for name, column in columns.items()
        if all(str(value).startswith("http") for value in column if value)
    }
    induction = induce(samples, kinds=_KINDS | addresses)
    fields = {name: adapted(name, field, pages) for name, field in induction.wrapper.fields.items()}
    return replace(induction, wrapper=replace(induction.wrapper, fields=fields))


def _taught(name: str, value: Value | None) -> Value:
    """Numbers and names are taught bare, and other text as it is written."""
    if name == "authors":
        return clean(name, value or []) or []
    if name in ("year", "pages", "price"):
        number = clean(name, value or "")
        return "" if number is None else f"{number:.2f}" if name == "price" else str(number)
    return value or ""


def _from_decoys(examples: Sequence[Example], stock: Column) -> Mapping[str, Field]:
    """The ISBN, and an availability that does not rest on every sample being in stock."""
    pairs = list(zip(examples, stock, strict=True))
    pages: list[Page] = []
    columns: dict[str, Column] = {"isbn13": [], "availability": []}
    for at, (example, shown) in enumerate(pairs[-_DECOYS:]):
        page = without_echoes(example.page)
        if at % 2 and isinstance(shown, str) and (altered := sold_out(page, shown)):
            page, shown = altered, SOLD_OUT
        pages.append(page)
        columns["isbn13"].append(example.key)
        columns["availability"].append(shown)
    if SOLD_OUT not in columns["availability"]:
        del columns["availability"]
    fields = dict(_induce(pages, columns).wrapper.fields)
    if "availability" in fields:  # The wrapper's example must be the site's own word.
        real = next(shown for shown in stock if isinstance(shown, str))
        fields["availability"] = replace(fields["availability"], example=real)
    return fields


def _from_shown_stock(pages: Sequence[Page], stock: Column) -> Mapping[str, Field]:
    """An availability that passes over hidden messages, on a site that has them."""
    if not any(stock) or not any(map(hidden_stock_messages, pages[:_DECOYS])):
        return {}
    fields = _induce(list(map(as_shown, pages)), {"availability": stock}).wrapper.fields
    return {name: reading_only_shown(field) for name, field in fields.items()}


def _is_disputed(name: str, field: Field | None, pages: Sequence[Page], known: Column) -> bool:
    """Whether another rule might do better: it takes known values that are on their pages."""
    if field is None:
        return True
    missed = _missed(name, field, pages, known)
    absent = sum(not _is_shown(name, value, page) for page, value in missed)
    return absent < len(missed) and absent <= (1 - _COPIED) * sum(map(bool, known))


def _overrules(name: str, rival: Field, field: Field, pages: Sequence[Page], known: Column) -> bool:
    theirs, ours = (len(_missed(name, one, pages, known)) for one in (rival, field))
    return theirs < ours and theirs <= (1 - _COPIED) * sum(map(bool, known))


def _missed(
    name: str, field: Field, pages: Sequence[Page], known: Column
) -> list[tuple[Page, Value]]:
    return [
        (page, value)
        for page, value in zip(pages, known, strict=True)
        if value and not _is_same(clean(name, value), clean(name, field.read(page).value or ""))
    ]


def _is_same(known: Any, read: Any) -> bool:
    # A sample may name only the first author.
    if isinstance(known, list) and read:
        read = read[: len(known)]
    return str(known).casefold() == str(read).casefold()


def _is_shown(name: str, value: Value, page: Page) -> bool:
    taught = _taught(name, value)
    text = taught if isinstance(taught, str) else "".join(taught[:1])
    # Shops differ in how they write cents.
    text = text.partition(".")[0] if name == "price" else text
    return squeeze(text).casefold() in page.text.casefold()
