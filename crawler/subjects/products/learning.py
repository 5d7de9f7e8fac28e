"""A shop's wrapper, from what its pages say with confidence and what is known of their items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.documents.page import Page, squeeze
from crawler.extraction.induction.learner import Induction, induce
from crawler.extraction.kinds import Kind
from crawler.extraction.target import Sample
from crawler.extraction.teacher import Example
from crawler.extraction.wrapper import NEARLY_ALWAYS, Field, Wrapper
from crawler.subjects.products.consensus import agreed_readings
from crawler.subjects.products.evidence import Text
from crawler.subjects.products.syllabus import Syllabus
from crawler.subjects.products.synthetic_pages import (
    SOLD_OUT,
    as_shown,
    reading_only_shown,
    sold_out,
    without_echoes,
)
from crawler.text.folding import fold

# One field's value for each page, or None.
Column = list[Text | None]

_CODES = ("isbn13", "gtin", "sku", "mpn")
# These stand in the same few places on every site, so a few pages teach them.
_DETAILS = ("image", "description", "category")
# On a page with variants, these depend on which one is meant.
OF_A_VARIANT = (*_CODES, "price", "list_price", "availability", "format")
_NOT_LEARNED = frozenset({"isbn", "isbn10", "code", "currency", *_CODES})
# Known values that a rule gives back this often were copied from the shop, a few slips allowed.
_COPIED = 0.7
_OFTEN = round(NEARLY_ALWAYS - 0.1, 2)
_FIRST_PAGES = 10
_FEW_PAGES = 4
_ENOUGH_PAGES = 3
_NO_TITLE = "no heading, label or markup names it, so give samples with a title column"


def learn_wrapper(examples: Sequence[Example], syllabus: Syllabus) -> Induction:
    """The pages' own words teach first. Known values overrule them where they match exactly."""
    # An item seen twice would make its values look like the template's words.
    in_order = sorted(examples, key=lambda example: (example.key or "", example.page.url))
    by_item = {example.key or example.page.url: example for example in in_order}
    by_page = {example.page.html: example for example in by_item.values()}
    return _Lesson(list(by_page.values()), syllabus).induction()


class _Lesson:
    """Owns the pages that one wrapper is learned from, and the values that each is to give."""

    def __init__(self, examples: Sequence[Example], syllabus: Syllabus) -> None:
        self.syllabus = syllabus
        self.clean = syllabus.reader.clean
        self.pages = [example.page for example in examples]
        products = agreed_readings(syllabus.reader, self.pages)
        rows = [dict(syllabus.taught_by(product)) for product in products]
        known = list(map(_known_values, examples))
        has_plain_pages = sum(not one.variants for one in products) >= min(_ENOUGH_PAGES, len(rows))
        for row, facts, example, product in zip(rows, known, examples, products, strict=True):
            if (
                syllabus.key_field
                and example.key
                and (not product.keys - {example.key} or syllabus.key_field not in row)
            ):
                row[syllabus.key_field] = example.key
            for name in OF_A_VARIANT if product.variants else ():
                facts.pop(name, None)
                if has_plain_pages:
                    row.pop(name, None)
        syllabus.settle(rows)
        counts = Counter(name for row in rows for name in row)
        enough = min(_ENOUGH_PAGES, len(rows) / 3)
        names = [
            name
            for name in syllabus.kinds
            if counts[name] >= (1 if name == "list_price" else max(enough, 1))
        ]
        self.said: dict[str, Column] = {name: [row.get(name) for row in rows] for name in names}
        given = dict.fromkeys(name for facts in known for name in facts if name not in _NOT_LEARNED)
        self.known: dict[str, Column] = {
            name: [facts.get(name) for facts in known] for name in given
        }

    def induction(self) -> Induction:
        apart = (*_CODES, *_DETAILS, "list_price", "brand")
        own = self._from_pages([name for name in self.said if name not in apart], _FIRST_PAGES)
        fields = {
            **own.fields,
            **self._from_pages(
                [name for name in self.said if name in (*_DETAILS, "brand")], _FEW_PAGES
            ).fields,
        }
        fields |= (
            self._codes()
            | self._stock(fields.get("availability"))
            | self._list_price(fields.get("price"))
        )
        disputed = {
            name: column
            for name, column in self.known.items()
            if self._is_disputed(name, fields.get(name), column)
        }
        taught = self._induce(self.pages, disputed)
        for name, rival in taught.wrapper.fields.items():
            if name not in fields or self._overrules(name, rival, fields[name]):
                fields[name] = rival
        for name in fields.keys() & self.syllabus.optional:
            fields[name] = replace(fields[name], present=min(fields[name].present, _OFTEN))
        failures = {"title": _NO_TITLE, **taught.failures}
        order = (*self.syllabus.kinds, *self.known)
        return Induction(
            Wrapper(
                {name: fields[name] for name in order if name in fields},
                own.landmarks or taught.wrapper.landmarks,
            ),
            {name: reason for name, reason in failures.items() if name not in fields},
        )

    def _from_pages(self, names: Sequence[str], count: int) -> Wrapper:
        """A few pages teach most fields. Only a field that misses on the rest meets more."""
        columns = {name: self.said[name] for name in names}
        wrapper = self._induce(self.pages[:count], columns).wrapper
        unsettled = {
            name: column
            for name, column in columns.items()
            if len(self.pages) > count
            and (name not in wrapper.fields or self._missed(name, wrapper.fields[name], column))
        }
        more = self._induce(
            self.pages[: 3 * count if count == _FEW_PAGES else None], unsettled
        ).wrapper.fields
        fields = {**wrapper.fields, **more}
        return replace(
            wrapper, fields={name: self._counted(field) for name, field in fields.items()}
        )

    def _counted(self, field: Field) -> Field:
        """A field that the first pages all have may be missing from later ones."""
        present = sum(field.read(page).value is not None for page in self.pages) / len(self.pages)
        return replace(field, present=round(present, 2))

    def _codes(self) -> dict[str, Field]:
        """Each code is learned alone, since a shop may use one number for all of them."""
        fields: dict[str, Field] = {}
        for name in filter(self.said.__contains__, _CODES):
            column = self.said[name]
            having = [
                (page, str(code)) for page, code in zip(self.pages, column, strict=True) if code
            ]
            for _ in range(2):
                missed = self._missed(name, fields[name], column) if name in fields else having
                if not missed:
                    break
                chosen = list(
                    dict.fromkeys(
                        [*having[-_FEW_PAGES:], *((page, str(code)) for page, code in missed[-2:])]
                    )
                )
                pages = [without_echoes(page, code) for page, code in chosen]
                learned = self._induce(pages, {name: [code for _, code in chosen]}).wrapper.fields
                if not learned:
                    break
                fields[name] = self._counted(learned[name])
        return fields

    def _stock(self, field: Field | None) -> dict[str, Field]:
        """An availability that rests neither on all pages being in stock nor on hidden words."""
        column = self.said.get("availability", [])
        shown = [text for text in column if isinstance(text, str) and not text.startswith("http")]
        if not shown:
            return {}
        if as_shown(self.pages[0]) or as_shown(self.pages[-1]):
            pages = [as_shown(page) or page for page in self.pages]
            learned = self._induce(pages, {"availability": column}).wrapper.fields
            return {name: reading_only_shown(one) for name, one in learned.items()}
        pages, texts = self.pages[-_FEW_PAGES:], column[-_FEW_PAGES:]
        for at in range(1, len(pages), 2):
            if isinstance(text := texts[at], str) and (altered := sold_out(pages[at], text)):
                pages[at], texts[at] = altered, SOLD_OUT
        learned = self._induce(
            pages, {"availability": texts} if SOLD_OUT in texts else {}
        ).wrapper.fields
        return {
            # The wrapper's example must be the site's own word.
            name: self._counted(replace(rival, example=shown[0]))
            for name, rival in learned.items()
            if field is None or not self._missed(name, rival, column)
        }

    def _list_price(self, price: Field | None) -> dict[str, Field]:
        """A rule for the list price must also keep silent on the pages that have none."""
        column = self.said.get("list_price", [])
        having = [(page, text) for page, text in zip(self.pages, column, strict=False) if text][
            :_FEW_PAGES
        ]
        learned = self._induce(
            [page for page, _ in having],
            {"list_price": [text for _, text in having]} if having and price else {},
        )
        if not price or not (field := learned.wrapper.fields.get("list_price")):
            return {}

        def is_sound(one: Field) -> bool:
            for page, text in zip(self.pages, column, strict=True):
                paid, read = (self._read("price", each, page) for each in (price, one))
                if read and paid and read > paid and read != self.clean("price", text or ""):
                    return False
            return True

        rules = tuple(rule for rule in field.rules if is_sound(replace(field, rules=(rule,))))
        field = self._counted(replace(field, rules=rules))
        return (
            {"list_price": field} if rules and not self._missed("list_price", field, column) else {}
        )

    def _induce(self, pages: Sequence[Page], columns: Mapping[str, Column]) -> Induction:
        if not columns:
            return Induction(Wrapper({}), {})
        samples = [
            Sample(
                page,
                {name: self.syllabus.taught(name, column[at]) for name, column in columns.items()},
            )
            for at, page in enumerate(pages)
        ]
        # Structured data writes availability and format as schema.org's addresses.
        addresses = {
            name: Kind.URL
            for name, column in columns.items()
            if all(str(value).startswith("http") for value in column if value)
        }
        induction = induce(samples, kinds={**self.syllabus.kinds, **addresses})
        fields = {
            name: self.syllabus.adapted(name, field, pages)
            for name, field in induction.wrapper.fields.items()
        }
        return replace(induction, wrapper=replace(induction.wrapper, fields=fields))

    def _read(self, name: str, field: Field, page: Page) -> Any:
        return self.clean(name, field.read(page).value or "")

    def _missed(self, name: str, field: Field, column: Column) -> list[tuple[Page, Text]]:
        return [
            (page, text)
            for page, text in zip(self.pages, column, strict=True)
            if text and not _is_same(self.clean(name, text), self._read(name, field, page))
        ]

    def _is_disputed(self, name: str, field: Field | None, known: Column) -> bool:
        """Whether another rule might do better: it takes known values that are on their pages."""
        if field is None:
            return True
        missed = self._missed(name, field, known)
        absent = sum(not self._is_shown(name, value, page) for page, value in missed)
        return absent < len(missed) and absent <= (1 - _COPIED) * sum(map(bool, known))

    def _overrules(self, name: str, rival: Field, field: Field) -> bool:
        known = self.known[name]
        theirs, ours = (len(self._missed(name, one, known)) for one in (rival, field))
        return theirs < ours and theirs <= (1 - _COPIED) * sum(map(bool, known))

    def _is_shown(self, name: str, value: Text, page: Page) -> bool:
        taught = self.syllabus.taught(name, value)
        text = taught if isinstance(taught, str) else "".join(taught[:1])
        # Shops differ in how they write cents.
        text = text.partition(".")[0] if name == "price" else text
        return squeeze(text).casefold() in page.text.casefold()


def _known_values(example: Example) -> dict[str, Text]:
    values: dict[str, Text] = {
        name: value if isinstance(value, list) else str(value)
        for name, value in example.known.items()
        if value
    }
    if author := values.pop("author", None):
        values.setdefault("authors", author)
    return values


def _is_same(known: Any, read: Any) -> bool:
    # A sample may name only the first author.
    if isinstance(known, list) and read:
        read = read[: len(known)]
    return bool(
        known == read or (isinstance(known, str | list) and fold(str(known)) == fold(str(read)))
    )
