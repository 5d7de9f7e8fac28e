"""A list's records when they are products: the reader adds what comparing pages has missed."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from crawler.documents.page import Page
from crawler.extraction.induction.learner import Induction
from crawler.extraction.listed import ListedItems
from crawler.extraction.teacher import Example
from crawler.extraction.typed_fields import currency_field, with_statistics
from crawler.extraction.wrapper import Field
from crawler.products.fields import clean
from crawler.products.read import is_product_page
from crawler.products.reader.books import read_book

# A shop shows these in several layouts, so a few pages seldom share their place.
_FIELDS = ("price", "brand", "gtin")
_PAGES_TO_TRY = 4


class ListedItemsOrProducts(ListedItems):
    """The items of a list. If they are a shop's products, they get their price, brand and GTIN."""

    def learn(self, examples: Sequence[Example]) -> Induction:
        learned = super().learn(examples)
        fields = dict(learned.wrapper.fields)
        names = [name for name in _FIELDS if self._is_wanted(name, examples, fields)]
        pages = [example.page for example in examples]
        if not (fields and names and _are_for_sale(pages)):
            return learned
        pages = list(filter(is_product_page, pages))
        for name in names:
            if field := _reader_field(name, pages, fields):
                fields[name] = field
                if not self._sample_columns and (currency := currency_field(field, pages)):
                    fields[f"{name}_currency"] = currency
        return replace(learned, wrapper=replace(learned.wrapper, fields=fields))

    def _is_wanted(self, name: str, examples: Sequence[Example], learned: Container[str]) -> bool:
        """With samples, only add rules to a column that every sample has and that was learned."""
        samples = (example.known for example in examples if example.known)
        is_sampled = name in learned and all(one.get(name) for one in samples)
        return is_sampled or not self._sample_columns


def _are_for_sale(pages: Sequence[Page]) -> bool:
    """Return whether these are products. A job has an amount too, but is never in stock."""
    products = filter(is_product_page, pages[:_PAGES_TO_TRY])
    with_stock = [page for page in products if read_book(page).fields["availability"]]
    return 2 * len(with_stock) >= len(pages[:_PAGES_TO_TRY])


def _reader_field(name: str, pages: Sequence[Page], fields: Mapping[str, Field]) -> Field | None:
    """Return a field that reads more of the reader's values than any of these does."""
    known = {page: value for page in pages if (value := read_book(page).fields[name])}

    def pages_read(field: Field) -> int:
        """Return on how many pages it reads the reader's value, or 0 if it ever reads another."""
        texts = {page: text for page in pages if (text := field.read(page).value)}
        agrees = all(page in known and clean(name, texts[page]) == known[page] for page in texts)
        return len(texts) if agrees and not field.many else 0

    most, old = max(map(pages_read, fields.values())), fields.get(name)
    if most == len(known) or len(known) < len(pages) / 2 or (old and not pages_read(old)):
        return None
    examples = [Example(page, None, {name: str(value)}) for page, value in known.items()]
    field = ListedItems([name]).learn(examples).wrapper.fields.get(name)
    if field and old:
        field = replace(old, rules=tuple(dict.fromkeys((*old.rules, *field.rules))))
    return with_statistics(field, pages) if field and pages_read(field) > most else None
