"""A shop is a site in one market, and prices in two currencies are never compared."""

import json
import re
from dataclasses import dataclass, replace

import pytest

from tests.catalogue.shops import ShopifyShop, as_json, product
from tests.listings.user import HEALTH_EVENTS, text_of
from tests.one_path.shop import SwitchShop
from tests.serving import Reply, redirect

# By currency: its sign, and what it adds to a price in hundredths.
MONEY = {"GBP": ("£", 0), "EUR": ("€", 146), "CAD": ("CA$", 420), "INR": ("₹", 90_000)}
MARKETS = {"en-ca": "CAD", "hi-in": "INR"}


def without_health(events):
    return [event for event in events if event not in HEALTH_EVENTS]


def test_a_link_that_switches_the_currency_is_never_followed(user, serve):
    links = "".join(f'<a href="/currency?code={code}">{code}</a>' for code in ("EUR", "USD"))
    shops = {
        code: SwitchShop(size=20, currency=code, header=links) for code in ("GBP", "EUR", "USD")
    }

    def answer(asked):
        if asked.path == "/currency":
            return redirect("/", **{"Set-Cookie": f"currency={asked.fields()['code']}; Path=/"})
        return shops[asked.headers.get("Cookie", "GBP").removeprefix("currency=")](asked)

    site = serve(answer)
    items = user.crawl("catalogue", site=site.url).items
    assert "/currency" not in site.paths
    assert [one["currency"] for one in items] == ["GBP"] * 20


def test_a_watch_keeps_its_currency_when_the_shop_turns_to_another(user, serve):
    site = serve(shop := SwitchShop(size=5))
    lines = [f"{shop[number].gtin},{shop.price(shop[number]) - 0.5:.2f}" for number in range(5)]
    user.watch(lines, "--site", site.url, "--mine", "mine", header="code,mine")
    assert user.check() == []

    shop.currency, shop[3].cents = "EUR", 700
    assert without_health(user.check(status=None) + user.check(status=None)) == []
    sheet = user.rows("compare", "rivals")
    assert {(row["cheapest_price"], row["difference"]) for row in sheet} == {(None, None)}
    assert "EUR" in json.dumps(sheet[3])

    shop.currency = "GBP"
    assert without_health(user.check()) == ["below-mine", "drop"]
    assert user.moves()[1] == ("drop", 9.92, 7.0)


def test_the_sheet_and_the_items_page_name_the_same_shop(user, serve):
    """The dollar shop is read first, and the euro shop has more of the list."""
    sites = [serve(SwitchShop(size=3, currency="USD")), serve(SwitchShop(size=5, currency="EUR"))]
    listed = user.write_list(product(number)["gtin"] for number in range(5))
    for site in sites:
        user.crawl("products", codes=listed, site=site.url)
    row = user.rows("compare", listed)[0]
    with user.browsing() as open_page:
        link = open_page("/records").xpath("//a[contains(., 'Kettle No. 1')]/@href").get()
        best = text_of(open_page(link).css(".best"))
    assert [site.name for site in sites if site.name in best] == [
        site.name for site in sites if site.name == row["cheapest_site"]
    ]


@dataclass
class MarketsShop:
    """Shopify Markets. A path's prefix chooses a market, and so do the visitor's place and wish.

    As on Shopify, `products.json` does not say which currency it is in.
    """

    visitors_currency: str = "GBP"
    grants_wishes: bool = True
    sets_cookie: bool = True

    def __call__(self, asked):
        found = re.match(rf"/({'|'.join(MARKETS)})(?=/|$)", asked.path)
        prefix = found[0] if found else ""
        currency = MARKETS[found[1]] if found else self.currency_for(asked)
        inner = replace(asked, target="/" + asked.target.removeprefix(prefix).lstrip("/"))
        reply = self.answer(inner, currency)
        if isinstance(reply, str):
            reply = Reply(self.localized(reply, prefix, currency))
        if reply is None:
            return None
        if prefix and "sitemap" in inner.path:
            host = asked.headers["Host"]
            reply.body = reply.body.replace(f"{host}/", f"{host}{prefix}/")
        if self.sets_cookie:
            reply.headers["Set-Cookie"] = f"cart_currency={currency}; Path=/"
        return reply

    def currency_for(self, asked):
        wish = asked.fields().get("currency")
        return wish if self.grants_wishes and wish in MONEY else self.visitors_currency

    def answer(self, asked, currency):
        if asked.path in ("/cart.js", "/cart.json"):
            return as_json({"currency": currency, "items": []})
        changes = {n: {"cents": cents(n, currency), "was": None} for n in range(9)}
        return ShopifyShop(size=9, changes=changes)(asked)

    def localized(self, html, prefix, currency):
        active = f'Shopify.currency = {{"active":"{currency}","rate":"1.0"}};'
        root = f'Shopify.routes = {{}}; Shopify.routes.root = "{prefix}/";'
        html = html.replace("£", MONEY[currency][0]).replace('"GBP"', f'"{currency}"')
        html = html.replace('"hearth"};', f'"hearth"}}; {active} {root}')
        return html.replace('href="/', f'href="{prefix}/')


def cents(number, currency):
    return product(number)["cents"] + MONEY[currency][1]


def prices(records):
    """Site, SKU, price and currency, without the one large size."""
    return sorted(
        (one["site"], one["sku"], one["price"], one["currency"])
        for one in records
        if not one["sku"].endswith("-L")
    )


def true_prices(site, currency, numbers=range(9)):
    return [(site, product(n)["sku"], cents(n, currency) / 100, currency) for n in numbers]


@pytest.mark.parametrize("grants_wishes", [True, False], ids=["asked-for", "checked"])
def test_json_that_comes_in_the_visitors_currency(user, serve, grants_wishes):
    site = serve(shop := MarketsShop(grants_wishes=grants_wishes))
    in_pounds = true_prices(site.name, "GBP")
    assert prices(user.crawl("catalogue", site=site.url).items) == in_pounds
    user.watch(["HW-1001", "HW-1002", "HW-1004"], "--site", site.url)
    assert user.check() == []

    shop.visitors_currency = "EUR"
    assert without_health(user.check(status=0 if grants_wishes else None)) == []
    allowed = set(in_pounds) if grants_wishes else {*in_pounds, *true_prices(site.name, "EUR")}
    stored = prices(user.rows("export", "records"))
    assert len(stored) == len(in_pounds)
    assert set(stored) <= allowed
    items = user.crawl("catalogue", site=site.url, status=0 if grants_wishes else None).items
    assert set(prices(items)) <= allowed
    assert without_health(user.new_events()) == []


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["/en-ca/collections/garden"], [("/en-ca", "CAD", range(1, 9, 3))]),
        (["/hi-in"], [("/hi-in", "INR", range(9))]),
        (["", "/en-ca"], [("", "GBP", range(9)), ("/en-ca", "CAD", range(9))]),
    ],
    ids=["a-collection", "a-market", "two-markets"],
)
def test_each_market_has_its_own_prices(user, serve, paths, expected):
    site = serve(MarketsShop())
    truth = sorted(
        row
        for market, currency, numbers in expected
        for row in true_prices(site.name + market, currency, numbers)
    )
    result = user.crawl("catalogue", site=",".join(site.url + path for path in paths))
    assert prices(result.items) == truth
    assert user.crawl("refresh", all="yes").items == []
    assert prices(user.rows("export", "records")) == truth


def test_a_page_shows_the_currency_that_no_cookie_names(user, serve):
    site = serve(shop := MarketsShop(grants_wishes=False, sets_cookie=False))
    user.crawl("catalogue", site=site.url)
    shop.visitors_currency = "EUR"
    user.crawl("refresh", all="yes", status=None)
    assert prices(user.rows("export", "records")) == true_prices(site.name, "EUR")


def test_a_market_has_its_own_sitemap(user, serve):
    site = serve(MarketsShop())
    result = user.crawl("catalogue", "-s", "CATALOGUE_SOURCES=sitemap", site=f"{site.url}/en-ca")
    assert prices(result.items) == true_prices(f"{site.name}/en-ca", "CAD")
    assert not [path for path in site.paths if path.startswith("/products/")]
