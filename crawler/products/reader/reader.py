"""Reading any product's page with no samples: each field's candidates, evidence and decision."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any

from crawler.documents.page import Page
from crawler.products.fields import CODE_FIELDS, FIELD_SPECS, PRODUCT_FIELDS, clean
from crawler.products.reader.codes import code_candidates, is_result_page
from crawler.products.reader.currency import currency_of_sign, declared_currency
from crawler.products.reader.details import detail_candidates
from crawler.products.reader.evidence import Candidate, Decision, Sameness, decide, facts
from crawler.products.reader.offers import Offer, Variant, offers_of
from crawler.products.reader.page_offers import PageOffers
from crawler.products.reader.prices import list_price_candidates, price_candidates
from crawler.products.reader.statements import are_alike
from crawler.products.reader.stock import stock_candidates
from crawler.products.reader.view import View
from crawler.text.codes import code_key
from crawler.text.packs import NEW

_MOST_SUGGESTIONS = 3
# By field and source, what a site's pages have shown to be its template's and no product's.
TemplateValues = Collection[tuple[str, str, str]]


@dataclass(frozen=True)
class Product:
    """What one page says of its product. A field that no candidate wins is None."""

    fields: Mapping[str, Any]  # money is Decimal
    confidence: Mapping[str, float]  # from 0 to 1, for each field that has a value
    variants: Sequence[Variant]  # none if the page sells just one thing
    offers: Sequence[Offer]
    # The page's own codes and its variants', each as `code_key` writes it.
    keys: Set[str]
    # False for a listing, an article or an error page.
    is_product: bool
    # False where the code asked for is another edition's than the one that the page sells.
    is_sold: bool
    # Whether the code or the name that was asked for picks one of the variants.
    is_asked: bool
    candidates: Sequence[Candidate]
    decisions: Mapping[str, Decision]


def read_product(page: Page, code: str | None = None) -> Product:
    """What the page says of its product. With a `code` of one of its variants, of that variant.

    The page is about that code if `code_key(code)` is among the result's `keys`.
    """
    return ProductReader.read(page, code)


class ProductReader:
    """One reading of one page. Owns the candidates and the decisions made so far."""

    fields: Sequence[str] = PRODUCT_FIELDS
    # When two candidates count as one value. Any picture of the product will do.
    sameness: Mapping[str, Sameness] = {
        **dict.fromkeys(("title", "brand"), are_alike),
        **dict.fromkeys(("image", "description", "category"), lambda *_: True),
    }

    def __init__(
        self,
        page: Page,
        code: str | None = None,
        variant: str | None = None,
        template_values: TemplateValues = (),
    ) -> None:
        self.view = View(page, [text for field, _, text in template_values if field == "title"])
        self.key = code_key(code) if code else None
        self.offered = PageOffers(self.view, self.key, variant)
        self._asked_name = variant
        self.variant: Variant | None = None
        self._template_values = template_values
        self._candidates: defaultdict[str, list[Candidate]] = defaultdict(list)
        self._decisions: dict[str, Decision] = {}

    @classmethod
    def read(cls, page: Page, code: str | None = None, variant: str | None = None) -> Product:
        """Return the page's product. The page keeps it, for each code and variant."""
        known: dict[object, Product] = page.results.setdefault(Product, {})
        if (cls, code, variant) not in known:
            plain = known.get((cls, None, None))
            if plain and not variant and not plain.variants and len(plain.keys) <= 1:
                return plain
            known[cls, code, variant] = cls(page, code, variant).product()
        return known[cls, code, variant]

    @staticmethod
    def has_read(page: Page) -> bool:
        return Product in page.results

    def product(self) -> Product:
        codes = code_candidates(self.view, self.offered)
        # The price and stock on a record of a printed book are not its e-book's.
        is_sold = not self._is_other_edition(codes)
        if is_sold:
            self._weigh_offer()
        self.weigh(self._of_variant(codes))
        self.weigh(self.described())
        values = {name: self.value(name) for name in self.fields}
        currency = self._currency(values["price"]) if values["price"] else None
        values |= {"currency": currency, "variant": self._variant_name()}
        offers = self._offers(values)
        values["condition"] = self._condition(values, offers)
        variants = [
            one._replace(currency=one.currency or currency) for one in self.offered.variants
        ]
        is_results = is_result_page(self.view)
        keys = _keys_of(codes, [] if is_results else variants)
        return Product(
            fields=values,
            confidence={
                name: self._confidence(name) for name in values if values[name] is not None
            },
            variants=variants if len(variants) > 1 else [],
            offers=offers,
            keys=keys,
            is_product=self.is_product() and (bool(keys) or not is_results),
            is_sold=is_sold,
            is_asked=self.offered.is_asked,
            candidates=list(chain.from_iterable(self._candidates.values())),
            decisions=self._decisions,
        )

    def described(self) -> Iterator[Candidate]:
        """Yield candidates for the fields that say what the product is. A subclass adds its own."""
        yield from self.view.titles
        yield from detail_candidates(self.view)
        if self.variant and self.variant.image and self.offered.is_asked:
            url = self.view.page.absolute(self.variant.image) or ""
            yield Candidate("image", None, url, self.variant.source, ("asked for",))

    def is_product(self) -> bool:
        is_stated = any("@type" in one.item for one in self.view.statements)
        has_offer = any(self.value(name) for name in ("price", *CODE_FIELDS))
        is_list = (
            sum(amount.is_other_products for amount in self.offered.amounts) > _MOST_SUGGESTIONS
        )
        is_sold = self.value("availability") and self.view.buttons and not is_list
        return bool(
            is_stated or has_offer or is_sold or self.offered.offers or self.offered.variants
        )

    def weigh(self, candidates: Iterable[Candidate]) -> None:
        """Add the candidates whose text passes its field's check, and decide their fields anew."""
        touched = set()
        for one in candidates:
            value = clean(one.field, one.text) if one.value is None else one.value
            if value is not None:
                is_constant = (
                    self._template_values
                    and (one.field, one.source, str(value)) in self._template_values
                )
                one = one.given("same on every page") if is_constant else one
                self._candidates[one.field].append(one._replace(value=value))
                touched.add(one.field)
        for field in touched:
            self._decisions.pop(field, None)
            if decision := decide(self._candidates[field], self._sameness(field)):
                self._decisions[field] = decision

    def value(self, field: str) -> Any:
        return self._decisions[field].winner.value if field in self._decisions else None

    def candidates(self, field: str) -> list[Candidate]:
        return self._candidates[field]

    def _sameness(self, field: str) -> Sameness:
        return self.sameness.get(field) or FIELD_SPECS[field].equal

    def _confidence(self, field: str) -> float:
        """Return the field's confidence. The currency and the variant follow from the price."""
        if field == "condition":
            return 1.0
        if field == "variant" and (self.offered.is_asked or "price" not in self._decisions):
            return 1.0
        decision = self._decisions["price" if field in ("currency", "variant") else field]
        return round(decision.confidence, 2)

    def _variant_name(self) -> str | None:
        """Return the variant's name. A page's only variant has one just if it was asked by name."""
        variants = self.offered.variants
        if len(variants) < 2:
            return variants[0].name if variants and self._asked_name else None
        if self.variant:
            return self.variant.name
        own = {code_key(code) for code in map(self.value, CODE_FIELDS) if code}
        names = [one.name for one in variants if one.keys & own]
        return names[0] if len(names) == 1 else None

    def _offers(self, values: Mapping[str, Any]) -> list[Offer]:
        price, currency, stock = values["price"], values["currency"], values["availability"]
        if not price and (prices := [one.price for one in self.offered.offers if one.price]):
            currency = self._currency(prices[0])
        if self.offered.is_one_copy:
            shown = decide(stock_candidates(self.view, self.offered, None, True))
            stock = shown.winner.value if shown else None
        own = Offer(price=price, availability=stock, variant=values["variant"])
        page = self.view.page
        return [
            one._replace(currency=one.currency or currency, url=one.url and page.absolute(one.url))
            for one in self.offered.with_own_offer(own)
        ]

    def _condition(self, values: Mapping[str, Any], offers: Sequence[Offer]) -> str | None:
        """Return the condition of an item that the page does not sell new."""
        conditions = [one.condition for one in offers_of(offers, values)]
        if values["price"] or NEW in conditions:
            return None
        is_sold_out = values["availability"] == "OutOfStock"
        return self.offered.condition or (conditions[0] if conditions and is_sold_out else None)

    def _weigh_offer(self) -> None:
        """Decide the price, and then the variant, the list price and the stock that go with it."""
        self.weigh(price_candidates(self.view, self.offered))
        price = self.value("price")
        self.variant = self.offered.variant_at(price)
        self.weigh(list_price_candidates(self.offered, price) if price else ())
        self.weigh(stock_candidates(self.view, self.offered, self.variant, price is not None))

    def _is_other_edition(self, codes: list[Candidate]) -> bool:
        gtins = [one for one in codes if one.field == "gtin" and one.score > 0]
        asked = [one for one in gtins if code_key(one.value) == self.key]
        is_other = bool(asked) and all("another edition's" in one.evidence for one in asked)
        return is_other and len(asked) < len(gtins) and not self.offered.is_asked

    def _of_variant(self, codes: list[Candidate]) -> Iterator[Candidate]:
        """The codes, with those of the variant that is meant and against those of the others."""
        variant, variants = self.variant, self.offered.variants
        others = {key for one in variants for key in one.keys} - (
            variant.keys if variant else set()
        )
        if variant:
            own = {
                "gtin": variant.gtin or (variant.sku and clean("gtin", variant.sku)),
                "sku": variant.sku,
                "mpn": variant.mpn,
            }
            is_asked, has_others = self.offered.is_asked, len(variants) > 1
            evidence = facts({"asked for": is_asked, "a variant's": has_others and not is_asked})
            yield from (
                Candidate(name, code, code, variant.source, evidence)
                for name, code in own.items()
                if code
            )
        for one in codes:
            key = code_key(one.value)
            yield one.given_if(
                {
                    "another variant's": key in others and len(variants) > 1,
                    "asked for": key == self.key and one.score > 0,
                }
            )

    def _currency(self, price: Decimal) -> str | None:
        page, offered = self.view.page, self.offered
        offers = [offer for _, offer in offered.sourced]
        stated = [
            one.currency
            for one in sorted(offers, key=lambda one: one.price != price)
            if one.currency
        ]
        declared = stated[0] if stated else declared_currency(page)
        shown = sorted(
            (one for one in offered.amounts if one.sign),
            key=lambda one: (one.value != price, -one.score),
        )
        if shown and (shown[0].value == price or not declared):
            return currency_of_sign(shown[0].sign, page, declared)
        return declared


def _keys_of(codes: Iterable[Candidate], variants: Iterable[Variant]) -> set[str]:
    keys = {code_key(one.value) for one in codes if one.score > 0}
    return keys.union(*(variant.keys for variant in variants))
