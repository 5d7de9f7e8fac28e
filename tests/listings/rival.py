"""A shop that shows no barcodes, in its own words, and a dealer who has used copies."""

import json
import re
from dataclasses import dataclass, field
from html import escape
from urllib.parse import urlencode

from tests.serving import Reply

PAGE_SIZE = 12


@dataclass
class Good:
    title: str
    price: str = "10.00"
    variants: dict = field(default_factory=dict)  # prices by name
    facts: dict = field(default_factory=dict)  # labelled rows, which the search finds too
    shipping: str | None = None
    options: tuple = ()  # of a drop-down list, which is all that the page says of them


def outdoor_goods():
    return {
        1: Good("PocketRocket 2 Stove by MSR - 2026 Model", "36.00"),
        2: Good("PocketRocket Deluxe Stove by MSR", "71.00"),
        3: Good("Case for MSR PocketRocket 2 Stove", "8.00"),
        4: Good("Osprey Talon 22 Backpack", variants={"S/M": "110.00", "L/XL": "115.00"}),
        5: Good("Osprey Talon 33 Backpack", variants={"S/M": "140.00", "L/XL": "145.00"}),
        6: Good("Head torch, rechargeable", "58.00", facts={"Brand": "Petzl", "MPN": "E065AA0"}),
        7: Good("Belt Clip, black", "4.00", facts={"SKU": "1008"}),
        8: Good("Nalgene Wide Mouth Bottle", "12.00"),
        **{20 + at: Good(f"Ferrin {name}", f"{at + 5}.50") for at, name in enumerate(_OTHERS)},
    }


_OTHERS = (
    *("Tent Peg", "Camp Chair", "Dry Bag", "Map Case", "Trail Hat", "Wool Sock", "Rain Poncho"),
    *("Cook Pot", "Fire Steel", "Camp Towel", "Boot Wax", "Guy Line", "Sleep Mat", "Hip Flask"),
    *("Bug Net", "Snow Shovel", "Sun Cream", "Tick Hook", "Fold Saw", "Tarp Pole", "Tin Mug"),
)


def words(text):
    return set(re.findall(r"\w+", text.casefold()))


@dataclass
class Rival:
    goods: dict = field(default_factory=outdoor_goods)
    search: str = "works"  # or "forbidden", or "none"
    lists: bool = True  # Without them, only a sitemap has every product.
    folder: str = "p"

    def __call__(self, asked):
        home, path = f"http://{asked.headers['Host']}", asked.path
        page = int(asked.fields().get("page", 1))
        if path == "/robots.txt":
            rule = "/search" if self.search == "forbidden" else ""
            return Reply(f"User-agent: *\nDisallow: {rule}\nSitemap: {home}/sitemap.xml\n")
        if path == "/sitemap.xml":
            urls = "".join(f"<url><loc>{home}{self.path_of(n)}</loc></url>" for n in self.goods)
            return Reply(f"<urlset>{urls}</urlset>", headers={"Content-Type": "application/xml"})
        if path == "/":
            return self._frame("Welcome", self._cards(list(self.goods)[-4:]))
        if path == "/all" and self.lists:
            return self._frame("All products", self._list(list(self.goods), "/all?", page))
        if path == "/search" and self.search != "none":
            query = asked.fields().get("q", "")
            hits = [number for number in self.goods if self._has(number, words(query))]
            more = f"/search?{urlencode({'q': query})}&"
            return self._frame("Search results", self._list(hits, more, page))
        return next((self._product(n) for n in self.goods if self.path_of(n) == path), None)

    def path_of(self, number):
        return f"/{self.folder}/{number}"

    def _has(self, number, wanted):
        good = self.goods[number]
        return wanted and wanted <= words(" ".join([good.title, *good.facts.values()]))

    def _frame(self, title, content):
        form = "<form action='/search'><input type='search' name='q'><button>Search</button></form>"
        menu = "<nav><a href='/all'>All products</a></nav>" if self.lists else ""
        return (
            f"<!doctype html><html lang='en'><title>{escape(title)} | Crag</title><header>"
            f"<a href='/'>Crag</a>{menu}{form if self.search != 'none' else ''}</header>"
            f"<main><h1>{escape(title)}</h1>{content}</main></html>"
        )

    def _list(self, numbers, address, page):
        if not numbers:
            return "<p>No products found.</p>"
        cards = self._cards(numbers[(page - 1) * PAGE_SIZE : page * PAGE_SIZE])
        has_more = len(numbers) > page * PAGE_SIZE
        more = f"<a rel='next' href='{escape(address)}page={page + 1}'>Next</a>" if has_more else ""
        return f"<p>{len(numbers)} products</p>{cards}{more}"

    def _cards(self, numbers):
        cards = "".join(
            f"<li class='card'><a href='{self.path_of(n)}'>{escape(self.goods[n].title)}</a> "
            f"<span class='price'>£{self._price(self.goods[n])}</span></li>"
            for n in numbers
        )
        return f"<ul class='grid'>{cards}</ul>"

    def _price(self, good):
        return next(iter(good.variants.values()), good.price)

    def _product(self, number):
        good = self.goods[number]
        rows = "".join(f"<tr><th>{k}</th><td>{escape(v)}</td></tr>" for k, v in good.facts.items())
        shipping = f"<p class='shipping'>+ £{good.shipping} delivery</p>" if good.shipping else ""
        options = "".join(f"<option>{escape(text)}</option>" for text in good.options)
        shipping += f"<select name='size'>{options}</select>" if options else ""
        content = (
            f"<p class='price'>£{self._price(good)}</p>{shipping}<p class='stock'>In stock</p>"
            f"<button>Add to basket</button><table>{rows}</table>"
        )
        return self._frame(good.title, content + self._markup(number, good))

    def _markup(self, number, good):
        if not good.variants:
            return ""
        offer = {"@type": "Offer", "priceCurrency": "GBP", "availability": "InStock"}
        variants = [
            {"@type": "Product", "name": f"{good.title} - {name}", "size": name}
            | {"sku": f"CR-{number}-{at}", "offers": offer | {"price": price}}
            for at, (name, price) in enumerate(good.variants.items())
        ]
        data = {"@type": "ProductGroup", "name": good.title, "hasVariant": variants}
        return f"<script type='application/ld+json'>{json.dumps(data)}</script>"


def used_copy(title, isbn, price, grade="Very Good", **facts):
    facts = {"Author": "Selma Okoro", "ISBN": isbn, "Condition": f"Used - {grade}"} | facts
    return Good(title, price, facts={name: text for name, text in facts.items() if text})
