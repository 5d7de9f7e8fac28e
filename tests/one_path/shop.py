"""One small shop with a switch for each obstacle, and goods that a test can change."""

import json
from dataclasses import dataclass, field
from html import escape
from urllib.parse import urlencode

from tests.catalogue.shops import gtin, product
from tests.serving import Reply, redirect
from tests.shops import CAPTCHA

SIGNS = {"GBP": "£", "EUR": "€", "USD": "US$"}
RATES = {"GBP": 1, "EUR": 1.17, "USD": 1.31}
SIZES = ("Small", "Medium", "Large")
TRADE_DISCOUNT = 150

COUNTRIES = (
    "<title>Choose your country</title><h1>Choose your country</h1><ul>"
    '<li><a href="/?country=gb">United Kingdom</a><li><a href="/?country=de">Deutschland</a>'
    '<li><a href="/?country=fr">France</a></ul>'
)
QUESTION = (
    '<title>Cookies</title><h1>We use cookies</h1><form method="post" action="/consent">'
    '<input type="hidden" name="to" value="{to}"><button name="choice" value="all">Accept all'
    '</button><button name="choice" value="least">Only necessary cookies</button></form>'
)
EMPTY_APP = (
    '<!doctype html><html lang="en"><title>Hearth Wares</title><div id="app"></div><script>'
    'fetch("/drawn" + location.pathname + location.search).then(answer => answer.text())'
    '.then(html => document.getElementById("app").innerHTML = html)</script>'
)


def _redirect_all_to(path, page):
    def answer(asked):
        if asked.path == "/robots.txt":
            return None
        return page if asked.path == path else redirect(path)

    return answer


# What a shop answers while it cannot be read, by the name that `SwitchShop.wall` takes.
WALLS = {
    "down": lambda asked: Reply("Service unavailable", 503),
    "refusing": lambda asked: Reply("Forbidden", 403),
    "captcha": lambda asked: None if asked.path == "/robots.txt" else CAPTCHA,
    "all-404": lambda asked: None,
    "maintenance": lambda asked: "<h1>Down for maintenance</h1>",
    "home-page": _redirect_all_to("/", "<title>Hearth Wares</title><h1>Welcome</h1>"),
    "country-choice": _redirect_all_to("/choose-country", COUNTRIES),
}


@dataclass(eq=False)
class Variant:
    id: str
    sku: str
    gtin: str
    cents: int
    name: str = ""
    in_stock: bool = True
    listed: bool = True


@dataclass(eq=False)
class Product:
    title: str
    path: str
    variants: list
    shows_codes: bool = True

    @property
    def listed(self):
        return [variant for variant in self.variants if variant.listed]

    def address(self, variant):
        return f"{self.path}?variant={variant.id}" if variant.name else self.path


def make_product(number, sizes=0):
    one = product(number)
    variants = [
        Variant(
            f"{number + 40}{place}",
            f"{one['sku']}-{name[0]}",
            gtin(number + 1_000_000 * (place + 1)),
            one["cents"] + 300 * place,
            name,
        )
        for place, name in enumerate(SIZES[:sizes])
    ]
    only = Variant(f"{number + 40}0", one["sku"], one["gtin"], one["cents"])
    return Product(one["title"], f"/item/{one['slug']}", variants or [only])


@dataclass
class SwitchShop:
    """Has a search, one paged list of everything, and a page for each product."""

    size: int = 8
    wall: str | None = None
    asks_consent: bool = False
    draws_by_script: bool = False
    redesigned: bool = False
    shows_prices: bool = True
    has_list: bool = True
    currency: str = "GBP"
    header: str = ""
    missing: object = None  # the answer for a product that it does not have
    redirects: dict = field(default_factory=dict)  # from a path to a product

    def __post_init__(self):
        self.products = [make_product(number) for number in range(self.size)]

    def __getitem__(self, number):
        """The first variant of a product."""
        return self.products[number].variants[0]

    def offers(self):
        return [(one, variant) for one in self.products for variant in one.listed]

    def price(self, variant):
        return round(variant.cents * RATES[self.currency]) / 100

    def truth(self, discount=0):
        """What `tests.catalogue.shops.offers` gives for the right records."""
        return sorted(
            (
                variant.sku,
                one.title,
                round(self.price(variant) - discount / 100, 2),
                "InStock" if variant.in_stock else "OutOfStock",
            )
            for one, variant in self.offers()
        )

    def move(self, one, path, *, redirects):
        if redirects:
            self.redirects[one.path] = one
        one.path = path

    def __call__(self, asked):
        if self.wall:
            return WALLS[self.wall](asked)
        path, fields = asked.path, asked.fields()
        if path == "/":
            return self.framed("Welcome", f"<h1>Welcome</h1>{self.cards(self.products[:2])}")
        if path == "/search":
            return self.results(fields.get("q", ""))
        if path == "/all" and self.has_list:
            return self.everything(int(fields.get("page", 1)))
        if path == "/consent":
            if asked.method == "POST":
                return redirect(fields["to"], **{"Set-Cookie": "consent=given; Path=/"})
            return QUESTION.format(to=escape(fields.get("to", "/")))
        return self.product_page(asked)

    def product_page(self, asked):
        path = asked.path.removeprefix("/drawn")
        if target := self.redirects.get(path):
            return Reply(status=301, headers={"Location": asked.target.replace(path, target.path)})
        if not (one := self.at(path)) or not one.listed:
            return self.missing if path.startswith("/item/") else None
        if self.asks_consent and "consent=given" not in asked.headers.get("Cookie", ""):
            return redirect("/consent?" + urlencode({"to": asked.target}))
        if self.draws_by_script and path == asked.path:
            return EMPTY_APP
        return self.detail(one, asked.fields().get("variant"))

    def at(self, path):
        return next((one for one in self.products if one.path == path), None)

    def matching(self, query):
        return [
            one
            for one, variant in self.offers()
            if query in (variant.sku, variant.gtin) or query.lower() == one.title.lower()
        ]

    def money(self, variant, discount=0):
        if not self.shows_prices:
            return ""
        return f"{SIGNS[self.currency]}{self.price(variant) - discount / 100:.2f}"

    def framed(self, title, content):
        menu = '<nav><a href="/all">All products</a></nav>' if self.has_list else ""
        return (
            f'<!doctype html><html lang="en"><title>{title} | Hearth Wares</title>'
            f'<header><a href="/">Hearth Wares</a>{menu}{self.header}<form action="/search" '
            f'role="search"><input type="search" name="q"></form></header><main>{content}</main>'
        )

    def cards(self, products):
        cards = "".join(
            f'<li class="card"><h3><a href="{one.path}">{one.title}</a></h3>'
            f'<span class="price">{self.money(one.listed[0])}</span></li>'
            for one in products
            if one.listed
        )
        return f'<ul class="products">{cards}</ul>'

    def results(self, query):
        found = dict.fromkeys(self.matching(query))
        content = self.cards(found) if found else f"<p>No results for {escape(query)}.</p>"
        return self.framed("Search results", f"<h1>Results for {escape(query)}</h1>{content}")

    def everything(self, page):
        products = [one for one in self.products if one.listed]
        per_page = max(5, self.size // 8)
        content = self.cards(products[(page - 1) * per_page : page * per_page])
        if page * per_page < len(products):
            content += (
                f'<nav class="pagination"><a rel="next" href="?page={page + 1}">Next</a></nav>'
            )
        return self.framed("All products", f"<h1>All products</h1>{content}")

    def detail(self, one, asked_id):
        """The page shows the variant that the address names, or else the first in stock."""
        named = [variant for variant in one.listed if variant.id == asked_id]
        shown = (named or [variant for variant in one.listed if variant.in_stock] or one.listed)[0]
        design = self.new_design if self.redesigned else self.design
        return self.framed(one.title, design(one, shown) + self.choices(one, shown))

    def design(self, one, shown):
        codes = (
            f"<table><tr><th>SKU</th><td>{shown.sku}</td></tr>"
            f"<tr><th>EAN</th><td>{shown.gtin}</td></tr></table>"
        )
        trade = f'<p class="members">Members pay <b>{self.money(shown, TRADE_DISCOUNT)}</b></p>'
        return (
            f'<article class="product"><h1>{one.title}</h1><p class="price">{self.money(shown)}</p>'
            f'{trade if self.shows_prices else ""}<p class="stock">{_stock(shown)}</p>'
            f"{_button(shown)}{codes if one.shows_codes else ''}</article>"
        )

    def new_design(self, one, shown):
        codes = f"<ul><li><b>EAN:</b> {shown.gtin}</li><li><b>SKU:</b> {shown.sku}</li></ul>"
        return (
            f'<section id="item"><div class="top"><h1 class="name">{one.title}</h1></div>'
            f'<div class="buy"><span class="availability">{_stock(shown)}</span>'
            f'<span class="amount">{self.money(shown)}</span>{_button(shown)}</div>'
            f"{codes if one.shows_codes else ''}</section>"
        )

    def choices(self, one, shown):
        if not shown.name:
            return ""
        options = "".join(
            f'<option value="{variant.id}"{" selected" if variant is shown else ""}>'
            f"{variant.name}</option>"
            for variant in one.listed
        )
        group = {
            "@context": "https://schema.org",
            "@type": "ProductGroup",
            "name": one.title,
            "variesBy": "https://schema.org/size",
            "hasVariant": [self.markup(one, variant) for variant in one.listed],
        }
        return (
            f'<label>Size <select name="variant">{options}</select></label>'
            f'<script type="application/ld+json">{json.dumps(group)}</script>'
        )

    def markup(self, one, variant):
        offer = {
            "@type": "Offer",
            "url": one.address(variant),
            "availability": f"https://schema.org/{'InStock' if variant.in_stock else 'OutOfStock'}",
        }
        if self.shows_prices:
            offer |= {"price": f"{self.price(variant):.2f}", "priceCurrency": self.currency}
        return {
            "@type": "Product",
            "name": f"{one.title} - {variant.name}",
            "size": variant.name,
            "sku": variant.sku,
            "gtin13": variant.gtin,
            "offers": offer,
        }


def _stock(variant):
    return "In stock" if variant.in_stock else "Out of stock"


def _button(variant):
    button = "<button>Add to basket" if variant.in_stock else "<button disabled>Sold out"
    return f'<form method="post" action="/cart/add">{button}</button></form>'
