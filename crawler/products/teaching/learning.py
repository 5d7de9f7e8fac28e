"""A shop's wrapper, from what its pages say with confidence and what is known of their items."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.documents.page import Page, squeeze
from crawler.documents.rows import EDGES
from crawler.extraction.induction.learner import Induction, induce
from crawler.extraction.kinds import Kind
from crawler.extraction.rules import Language, Rule
from crawler.extraction.target import Sample
from crawler.extraction.teacher import Example
from crawler.extraction.wrapper import NEARLY_ALWAYS, Field, Wrapper
from crawler.products.fields import (
    CODE_FIELDS,
    KEY_FIELDS,
    KINDS,
    clean,
    is_same_value,
    names_where,
)
from crawler.products.reader.amount_evidence import names_other_price
from crawler.products.reader.books import read_book
from crawler.products.reader.evidence import Text
from crawler.products.reader.values import field_named
from crawler.products.teaching.synthetic_pages import (
    SOLD_OUT,
    as_shown,
    reading_only_shown,
    sold_out,
    without_echoes,
    without_menus,
)
from crawler.products.teaching.training_values import (
    Column,
    training_columns,
    without_template_values,
)
from crawler.text.codes import to_gtin

_DETAILS = names_where(lambda spec: spec.is_detail)
_OPTIONAL = names_where(lambda spec: spec.is_optional)
# Known values that a rule gives back this often were copied from the shop, a few slips allowed.
_COPIED = 0.7
_OFTEN = round(NEARLY_ALWAYS - 0.1, 2)
_IN_MENUS = ("brand", "category")
_SLIPS = 0.1
_FIRST_PAGES = 10
_FEW_PAGES = 4
_NO_TITLE = "the pages have no heading or markup with a title. Give samples with a title column"


def learn_wrapper(examples: Sequence[Example]) -> Induction:
    """Learn from the reader's values. Known values overrule those where they match exactly."""
    # An item seen twice would make its values look like the template's words.
    in_order = sorted(examples, key=lambda example: (example.key or "", example.page.url))
    by_item = {example.key or example.page.url: example for example in in_order}
    by_page = {example.page.html: example for example in by_item.values()}
    return _ProductLearner(list(by_page.values())).induction()


class _ProductLearner:
    """Owns the pages that one wrapper is learned from, and the values that each is to give."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.pages = [example.page for example in examples]
        products, self._template_values = without_template_values(self.pages)
        # By field: what the pages say themselves, and what the user or other shops know.
        self.said, self.known = training_columns(examples, products)
        # A repair knows the stored values of the fields that the old wrapper has.
        self._had_isbn_rule = any(one.stored and "isbn13" in one.known for one in examples)

    def induction(self) -> Induction:
        own = self._from_reader()
        fields = dict(own.fields)
        disputed = {
            name: column
            for name, column in self.known.items()
            if self._is_disputed(name, fields.get(name), column)
        }
        taught = self._induce(self.pages, disputed)
        for name, rival in taught.wrapper.fields.items():
            if name not in fields or self._overrules(name, rival, fields[name]):
                fields[name] = rival
        for name in fields.keys() & _OPTIONAL:
            fields[name] = replace(fields[name], present=min(fields[name].present, _OFTEN))
        failures = {"title": _NO_TITLE, **taught.failures}
        ordered = {name: fields[name] for name in (*KINDS, *self.known) if name in fields}
        # The reader may give a record these. A usual price or stock may also be an item's own.
        names = {"image", "brand", *KEY_FIELDS} | ({"price", "availability"} - fields.keys())
        constants = tuple(sorted(one for one in self._template_values if one[0] in names))
        return Induction(
            Wrapper(ordered, own.landmarks or taught.wrapper.landmarks, template_values=constants),
            {name: reason for name, reason in failures.items() if name not in fields},
        )

    def _from_reader(self) -> Wrapper:
        """Return the wrapper that the pages' own words teach."""
        details = [name for name in self.said if name in _DETAILS]
        main = [name for name in self.said if name not in (*KEY_FIELDS, *_DETAILS, "list_price")]
        wrapper = self._from_pages(main, _FIRST_PAGES, len(self.pages))
        fields = {**wrapper.fields, **self._details(details)}
        fields |= self._codes()
        fields |= self._stock(fields.get("availability"))
        fields |= self._list_price(fields.get("price"))
        return replace(wrapper, fields=fields)

    def _from_pages(self, names: Sequence[str], first: int, most: int) -> Wrapper:
        """Learn from the `first` pages, and again from the `most` for a field that misses."""
        columns = {name: self.said[name] for name in names}
        wrapper = self._induce(self.pages[:first], columns).wrapper
        fields = dict(wrapper.fields)
        if len(self.pages) > first:
            unsettled = {
                name: column
                for name, column in columns.items()
                if name not in fields or self._missed(name, fields[name], column)
            }
            fields |= self._induce(self.pages[:most], unsettled).wrapper.fields
        return replace(wrapper, fields={name: self._counted(one) for name, one in fields.items()})

    def _learned(self, name: str, taught: Sequence[tuple[Page, Text | None]]) -> Field | None:
        pages, texts = [page for page, _ in taught], [text for _, text in taught]
        return self._induce(pages, {name: texts}).wrapper.fields.get(name)

    def _having(self, name: str) -> list[tuple[Page, Text]]:
        pairs = zip(self.pages, self.said.get(name, ()), strict=False)
        return [(page, text) for page, text in pairs if text]

    def _counted(self, field: Field) -> Field:
        """Return the field with the share of all pages that have it."""
        present = sum(field.read(page).value is not None for page in self.pages) / len(self.pages)
        return replace(field, present=round(present, 2))

    def _details(self, names: Sequence[str]) -> dict[str, Field]:
        """Learn the details. One that the first pages lack, or that menus repeat, comes alone."""
        first = [name for name in names if name not in _IN_MENUS and any(self.said[name][:2])]
        fields = dict(self._from_pages(first, _FEW_PAGES, _FIRST_PAGES).fields)
        others = (name for name in names if name not in first)
        return fields | {name: field for name in others if (field := self._detail(name))}

    def _detail(self, name: str) -> Field | None:
        """Learn one detail from pages with different values. Drop it if it misreads others."""
        having = self._having(name)
        different = {str(text): (page, text) for page, text in having}
        real = list(dict.fromkeys([*different.values(), *having]))[:_FEW_PAGES]
        for taught in _teaching_pages(name, real):
            if field := self._learned(name, taught):
                missed = self._missed(name, field, self.said[name])
                wrong = [page for page, _ in missed if self._read(name, field, page)]
                if len(wrong) <= _SLIPS * len(having):
                    return self._counted(field)
        return None

    def _codes(self) -> dict[str, Field]:
        """Learn each code alone, since a shop may use one number for all of them."""
        fields = {name: field for name in CODE_FIELDS if (field := self._code(name))}
        is_read = self._reads_isbns(fields.get("gtin"))
        if (self._had_isbn_rule or not is_read) and (field := self._code("isbn13")):
            fields["isbn13"] = field
        return fields

    def _reads_isbns(self, barcode: Field | None) -> bool:
        """Return whether the barcode's rule gives each ISBN-13, as it cannot from running text."""
        return all(
            barcode and to_gtin(str(barcode.read(page).value)) == clean("isbn13", text)
            for page, text in self._having("isbn13")
        )

    def _code(self, name: str) -> Field | None:
        """Learn a code, with one rule for each label if pages say "SKU" or "Model"."""
        having = self._having(name)
        vague = [one for one in having if _has_vague_label(name, one[0])]
        groups = ([one for one in having if one not in vague], vague)
        fields = [field for group in groups if (field := self._code_on(name, group))]
        if len(fields) < 2:
            return fields[0] if fields else None
        rules = _labelled_first([*fields[0].rules, *fields[1].rules])
        both = self._counted(replace(fields[0], rules=tuple(rules)))
        return self._code_on(name, having) if self._missed(name, both, self.said[name]) else both

    def _code_on(self, name: str, having: list[tuple[Page, Text]]) -> Field | None:
        taught, best = having[-_FEW_PAGES:], None
        # The second round adds pages of another layout, if the first rule missed any.
        for _ in range(2 if taught else 0):
            pages = [(without_echoes(page, str(code)), code) for page, code in taught]
            if (field := self._learned(name, pages)) is None:
                break
            best = self._counted(field)
            others = (one for one in self._missed(name, field, self.said[name]) if one in having)
            missed = [one for one in others if one not in taught]
            if not missed:
                break
            taught += missed[-2:]
        return best

    def _stock(self, field: Field | None) -> dict[str, Field]:
        """Learn an availability that works on sold-out pages too, and skips hidden words."""
        name, having = "availability", self._having("availability")
        shown = [str(text) for _, text in having if not str(text).startswith("http")]
        if not shown:
            return {}
        if as_shown(having[0][0]) or as_shown(having[-1][0]):
            rival = self._learned(name, [(as_shown(page) or page, text) for page, text in having])
            return {name: reading_only_shown(rival)} if rival else {}
        taught = having[-_FEW_PAGES:]
        for at, (page, text) in list(enumerate(taught))[1::2]:
            if altered := sold_out(page, str(text)):
                taught[at] = altered, SOLD_OUT
        rival = self._learned(name, taught) if taught != having[-_FEW_PAGES:] else None
        if rival is None or (field and self._missed(name, rival, self.said[name])):
            return {}
        # The wrapper's example must be the site's own word.
        return {name: self._counted(replace(rival, example=shown[0]))}

    def _list_price(self, price: Field | None) -> dict[str, Field]:
        """Learn the list price. Drop each rule that finds one on a page that has none."""
        name, having = "list_price", self._having("list_price")
        if not (price and having and (field := self._learned(name, having[:_FEW_PAGES]))):
            return {}

        def invents_one(rule: Rule, page: Page, text: Text | None) -> bool:
            paid = self._read("price", price, page)
            read = self._read(name, replace(field, rules=(rule,)), page)
            return bool(read and paid and read > paid and read != clean(name, text or ""))

        pairs = list(zip(self.pages, self.said[name], strict=True))
        rules = [one for one in field.rules if not any(invents_one(one, *pair) for pair in pairs)]
        sound = self._counted(replace(field, rules=tuple(rules)))
        return {} if self._missed(name, sound, self.said[name]) else {name: sound}

    def _induce(self, pages: Sequence[Page], columns: Mapping[str, Column]) -> Induction:
        if not columns:
            return Induction(Wrapper({}), {})
        samples = [
            Sample(
                page,
                {name: as_sample(name, column[at]) for name, column in columns.items()},
            )
            for at, page in enumerate(pages)
        ]
        # Structured data writes availability and format as schema.org's addresses.
        addresses = {
            name: Kind.URL
            for name, column in columns.items()
            if all(str(value).startswith("http") for value in column if value)
        }
        induction = induce(samples, kinds={**KINDS, **addresses})
        fields = {
            name: generalised(name, field, pages)
            for name, field in induction.wrapper.fields.items()
        }
        return replace(induction, wrapper=replace(induction.wrapper, fields=fields))

    def _read(self, name: str, field: Field, page: Page) -> Any:
        return clean(name, field.read(page).value or "")

    def _missed(self, name: str, field: Field, column: Column) -> list[tuple[Page, Text]]:
        return [
            (page, text)
            for page, text in zip(self.pages, column, strict=True)
            if text and not is_same_value(name, clean(name, text), self._read(name, field, page))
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
        taught = as_sample(name, value)
        text = taught if isinstance(taught, str) else "".join(taught[:1])
        # Shops differ in how they write cents.
        text = text.partition(".")[0] if name == "price" else text
        return squeeze(text).casefold() in page.text.casefold()


def _has_vague_label(name: str, page: Page) -> bool:
    decision = read_book(page).decisions.get(name)
    return name == "sku" and decision is not None and "vague label" in decision.winner.evidence


def _teaching_pages(name: str, real: list[tuple[Page, Text]]) -> Iterator[list[tuple[Page, Text]]]:
    """Yield the sets of pages to try. Not every trail's last step can be counted from its end."""
    if name not in _IN_MENUS:
        yield real
        return
    if name == "category":
        yield [
            (without_menus(page, name, str(text), added_steps=at), text)
            for at, (page, text) in enumerate(real)
        ]
    yield [(without_menus(page, name, str(text)), text) for page, text in real]


def as_sample(name: str, text: Text | None) -> Text:
    """Return the text as a sample: numbers and names bare, and other text as it is written."""
    kind = KINDS.get(name)
    if name != "authors" and kind not in (Kind.YEAR, Kind.NUMBER, Kind.PRICE):
        return text or ""
    value = clean(name, text or "")
    if name == "authors":
        return value or []
    if value is None or kind is not Kind.PRICE:
        return "" if value is None else str(value)
    return f"{value:.{2 if value == round(value, 2) else 4}f}"


def generalised(name: str, field: Field, pages: Sequence[Page]) -> Field:
    """Return a field that reads these pages as before, and pages unlike them better."""
    if name in ("availability", "format"):
        return replace(field, kind=Kind.TEXT)
    if name == "year":
        # A node that holds nothing but the year may one day hold Homer's.
        is_bare = all(value in (raw, None) for value, raw in map(field.read, pages))
        return replace(field, kind=Kind.TEXT) if is_bare else field
    changed = replace(field, rules=tuple(_general_rules(name, field, pages)))
    is_same = all(changed.read(page).value == field.read(page).value for page in pages)
    return changed if is_same else field


def _general_rules(name: str, field: Field, pages: Sequence[Page]) -> Sequence[Rule]:
    if name == "authors":
        return [_keeping_commas(rule) for rule in field.rules]
    if name in ("gtin", "isbn13"):
        # Newer books have no ISBN-10.
        return sorted(field.rules, key=lambda rule: not _reads_13_digits(rule, field, pages))
    if name in ("sku", "mpn"):
        return _labelled_first(field.rules)
    if name == "price":
        # The list price equals the price until there is a sale.
        return [rule for rule in field.rules if not _names_other_price(rule)]
    return field.rules


def _labelled_first(rules: Sequence[Rule]) -> Sequence[Rule]:
    """Put rules with a label first, "SKU" before "Model". Drop those that count rows."""
    ranks = {rule: rank for rule in rules if (rank := _label_rank(rule)) is not None}
    stated = [rule for rule in rules if rule.source.language is not Language.XPATH]
    labelled = sorted(ranks, key=ranks.__getitem__)
    return list(dict.fromkeys([*labelled, *stated])) if labelled else rules


def _label_rank(rule: Rule) -> int | None:
    named = (field_named(text.strip(EDGES)) for text in re.findall(r"'([^']*)'", str(rule)))
    return next((rank for field, rank in filter(None, named) if field in CODE_FIELDS), None)


def _names_other_price(rule: Rule) -> bool:
    return any(map(names_other_price, re.findall(r"'([^']*)'", str(rule))))


def _keeping_commas(rule: Rule) -> Rule:
    """Return the record splits names at commas too, and it knows "Tolkien, J.R.R." for one."""
    marks = tuple(mark for mark in rule.trim.split if "," not in mark)
    return replace(rule, trim=replace(rule.trim, split=marks))


def _reads_13_digits(rule: Rule, field: Field, pages: Sequence[Page]) -> bool:
    alone = replace(field, rules=(rule,))
    return any(re.search(r"97[89](?:\W?\d){10}", alone.read(page).raw) for page in pages)
