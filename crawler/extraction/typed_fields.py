"""Giving learned fields their types, from what all the pages at hand show."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from crawler.documents.page import Page
from crawler.extraction.kinds import HTML, UNDATED, Kind, StrictType
from crawler.extraction.rules import Rule
from crawler.extraction.wrapper import Field
from crawler.text.currencies import CODES, Places, code_of
from crawler.text.dates import is_day_first, iso_dates, without_dates
from crawler.text.keys import words_in
from crawler.text.numbers import amounts, phone_numbers
from crawler.text.phrases import Phrases

_PHONE_NAME, CODE_NAME = Phrases("fields", "phone_name"), Phrases("fields", "code_name")
_PLAINLY_A_PHONE = re.compile(
    r"\+\d.*|\(\d{2,5}\) ?\d.*|(?:1-)?\d{3}([-.])\d{3}\1\d{4}|0\d{1,4}(?: \d{2,6}){2,4}"
)
_SHORT_CODE = re.compile(r"(?=.*\d)(?:\S{1,64}|[^,;|]{1,12})")
_DECIMAL_COMMA = re.compile(r"\d,\d\d?(?!\d)")
_DECIMAL_POINT = re.compile(r"\.(?:\d\d?|\d{4,})(?!\d)|(?<![\d.])0?\.\d")
_MOST_SEEN, _LONGEST_SEEN = 12, 60
_LONGEST_NAME = 8  # words
_TITLE_NAME = re.compile(r"title|name|head|subject|summary|description|text")
# These languages write the day first wherever they are spoken, and these countries in any language.
_DAY_FIRST = frozenset("de it pt nl pl cs da fi ru tr el ro uk gb ie au nz in".split())  # noqa: SIM905


def typed_field(
    name: str, field: Field, pages: Sequence[Page], trusted: Collection[Page] = ()
) -> Field:
    """Return the field with a type that refuses what does not fit.

    The `trusted` pages are those on which its value is known to be right.
    """
    known = [value for page in trusted or pages for value in _values(field, page)]
    kind = _kind_of(name, field, known)
    form = field.form if kind in (Kind.URL, Kind.ISBN) else ""
    if kind is Kind.TEXT and _are_undated_names(name, known):
        form = UNDATED
    typed = replace(field, kind=kind, typed=True, form=form)
    return with_statistics(_with_notation(typed, field, pages, trusted), pages)


def with_rules(
    field: Field, other: Field, pages: Sequence[Page], trusted: Collection[Page] = ()
) -> Field:
    """Return the field with another's rules, for pages that may write its values in a new way."""
    new = replace(field, rules=other.rules)
    if not field.typed:
        day_first = other.kind is Kind.DATE and other.typed and other.form.startswith("D")
        rules = (replace(one, trim=replace(one.trim, day_first=True)) for one in other.rules)
        new = replace(new, rules=tuple(rules)) if day_first else new
        return replace(with_statistics(new, pages), seen=())
    if HTML in (field.form, other.form):
        new = replace(new, form=other.form)
    untyped = replace(new, typed=False, form="" if other.typed else other.form)
    new = _with_notation(new, untyped, pages, trusted)
    words = tuple(sorted({*field.words, *new.words, *other.words}))
    if field.kind in (Kind.NUMBER, Kind.PRICE):
        new = replace(new, words=words, form=new.form or field.form)
    elif field.kind is Kind.DATE and new.typed:
        new = replace(new, form=new.form or field.form)
    return with_statistics(new, pages)


def _with_notation(
    typed: Field, untyped: Field, pages: Sequence[Page], trusted: Collection[Page]
) -> Field:
    if typed.kind in (Kind.NUMBER, Kind.PRICE):
        words = _words_beside(untyped, pages, trusted)
        return replace(typed, form=_number_form(untyped, pages), words=words)
    return _date_field(typed, untyped, pages) if typed.kind is Kind.DATE else typed


def with_statistics(field: Field, pages: Sequence[Page]) -> Field:
    """Return the field with what it reads on these pages: how often, and some of the values."""
    found = [values for page in pages if (values := _values(field, page))]
    seen = Counter(value[:_LONGEST_SEEN] for values in found for value in values[:3])
    return replace(
        field,
        example="; ".join(found[0]) if found else "",
        present=round(len(found) / len(pages), 2),
        varies=len(set(map(tuple, found))) > 1,
        seen=tuple(value for value, _ in seen.most_common(_MOST_SEEN)),
    )


def currency_field(amount: Field, pages: Sequence[Page]) -> Field | None:
    """Return the field that reads the currency of an amount, if the pages show one."""
    signs = Counter(
        one.currency
        for page in pages
        for _, text in _pieces(amount, page)
        for one in amounts(text, dot_groups=True)
        if one.currency
    )
    if amount.kind is not Kind.PRICE or amount.many or not signs:
        return None
    usual = code_of(signs.most_common(1)[0][0], _declared_currency(pages[0]), _places(pages[0]))
    field = replace(amount, kind=Kind.CURRENCY, form=usual or "", pinned=False)
    field = with_statistics(field, pages)
    return field if field.present else None


def are_phone_numbers(name: str, texts: Sequence[str], share: float = 1) -> bool:
    """Return whether this share of the texts are telephone numbers, by their form or their name."""
    numbers = [text for text in texts if phone_numbers(text) == [text]]
    if not _PHONE_NAME.search(words_in(name)):
        numbers = list(filter(_PLAINLY_A_PHONE.fullmatch, numbers))
    return len(numbers) >= share * len(texts)


def _declared_currency(page: Page) -> str | None:
    codes = set(re.findall(r"""[cC]urrency"?(?: ?:| content=) ?"([A-Z]{3})\"""", page.html)) & CODES
    return codes.pop() if len(codes) == 1 else None


def _places(page: Page) -> Places:
    return Places.of(page.url, page.root.get("lang", ""))


def _values(field: Field, page: Page) -> list[str]:
    value = field.read(page).value
    return [str(one) for one in ([value] if isinstance(value, str) else value or [])]


def _pieces(field: Field, page: Page) -> Iterator[tuple[Rule, str]]:
    """Yield each rule that finds a text on the page, with what its cuts leave of that."""
    for rule in field.rules:
        if text := next(rule.source.texts(page, field.kind), ""):
            yield from ((rule, piece) for piece in rule.trim.pieces(text)[:1])


def _kind_of(name: str, field: Field, values: Sequence[str]) -> Kind:
    """Tell telephone numbers, postcodes and months from other texts and numbers."""
    if not values or field.kind not in (Kind.TEXT, Kind.NUMBER, Kind.IDENTIFIER):
        return field.kind
    if are_phone_numbers(name, values):
        return Kind.PHONE
    if all(iso_dates(one, day_first=True) and not without_dates(one).strip() for one in values):
        return Kind.DATE
    # A code's check refuses whatever is longer or has no digit, so it needs plain evidence.
    are_codes = all(map(_SHORT_CODE.fullmatch, values))
    if field.kind is Kind.IDENTIFIER or CODE_NAME.search(words_in(name)):
        return Kind.IDENTIFIER if are_codes else Kind.TEXT
    return field.kind


def _number_form(field: Field, pages: Sequence[Page]) -> str:
    """Return the site's decimal mark as `1234.5` or `1234,5`, or "" if it has whole numbers."""
    value_type = StrictType(field.kind)
    numbers = [
        text[amount.start : amount.end]
        for page in pages
        for rule, text in islice(_pieces(field, page), 1)
        for amount in value_type.amounts_in(text)[rule.trim.index :][:1]
    ]
    if any(map(_DECIMAL_COMMA.search, numbers)):
        return "1234,5"
    # In English, 1.333 is no thousand.
    is_english = _places(pages[0]).language in ("en", "") and field.kind is Kind.NUMBER
    point = re.compile(r"\.\d") if is_english else _DECIMAL_POINT
    return "1234.5" if ".5" in field.form or any(map(point.search, numbers)) else ""


def _words_beside(
    field: Field, pages: Sequence[Page], trusted: Collection[Page]
) -> tuple[str, ...]:
    """Return the words that stand beside the number on a trusted page, or on most pages."""
    beside: dict[Page, set[str]] = {}
    for page in pages:
        for rule, text in _pieces(field, page):
            around = StrictType(field.kind).words_around(text)[rule.trim.index :][:1]
            if around and page not in beside:
                beside[page] = set(around[0])
    counts = Counter(word for words in beside.values() for word in words)
    usual = {word for word, count in counts.items() if count > len(beside) / 2}
    return tuple(sorted(usual.union(*(beside.get(page, ()) for page in trusted))))


def _date_field(typed: Field, field: Field, pages: Sequence[Page]) -> Field:
    """Settle the order of day and month for the whole site, or else leave the dates as text."""
    texts = [text for page in pages for _, text in _pieces(field, page)]
    day_first = is_day_first(texts)
    if day_first is None:
        day_first = _order_by_samples(field, pages)
    if day_first is None:
        day_first = is_day_first(page.text for page in pages)
    if day_first is None and not _DAY_FIRST.isdisjoint(_places(pages[0])):
        day_first = True
    rules = tuple(replace(one, trim=replace(one.trim, day_first=False)) for one in field.rules)
    if day_first is not None:
        return replace(typed, rules=rules, form="DD/MM/YYYY" if day_first else "MM/DD/YYYY")
    if any("" in iso_dates(text, day_first=None) for text in texts):
        return replace(field, typed=False, form="")
    return replace(typed, rules=rules)


def _order_by_samples(field: Field, pages: Sequence[Page]) -> bool | None:
    """Return whether the day comes first, by a sample such as 2010-02-01 for 01/02/2010."""
    if not field.form.startswith(("Y", "MMM", "D MMM")):
        return None
    for page in pages:
        for rule, text in _pieces(field, page):
            if "" in iso_dates(text, day_first=None) and field.example in _values(field, page):
                return rule.trim.day_first
    return None


def _are_undated_names(name: str, values: Sequence[str]) -> bool:
    return not _TITLE_NAME.search(name.lower()) and all(
        len(value.split()) <= _LONGEST_NAME and without_dates(value) == value for value in values
    )
