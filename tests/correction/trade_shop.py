"""A shop whose user pays the trade price, which no reader would take for the price."""

from crawler.documents.page import Page
from crawler.extraction.wrapper import Wrapper
from crawler.products.subject import Books
from crawler.store.listings import FetchInfo, Listings
from crawler.store.rule_files import RuleFile
from tests.shops import Shop, book, table_design

SITE = "shop.test"
WRAPPER = {
    "fields": {
        "isbn13": {"xpath": "//tr[th='ISBN']/td", "kind": "isbn"},
        "title": "//h1",
        "authors": {"xpath": "//tr[th='Author']/td", "many": True},
        "publisher": "//tr[th='Publisher']/td",
        "price": {"xpath": "//p[@class='price']", "kind": "price", "form": "1234.50"},
    }
}


def trade_price(one):
    return round(one["price"] - 2, 2)


def trade_design(one):
    trade = f'<p class="members">Members pay <b>£{trade_price(one):.2f}</b></p>'
    return table_design(one).replace("<table>", f"{trade}<table>")


def stock(store, design=trade_design, *, size=8, wrapper=WRAPPER, room=10**6):
    """Store the shop's wrapper, records and pages, as a look-up would."""
    records, rules = Listings(store, SITE, "products", room=room), Wrapper.from_json(wrapper)
    RuleFile(store, SITE, "products-wrapper", dict, "books").save(wrapper, reason="learned")
    for one in map(book, range(size)):
        key, html = one["isbn13"], Shop(size=3).framed(one["title"], design(one))
        page = Page(f"http://{SITE}/{key}", html)
        fields = Books().record(page, rules.read(page), key)[0]
        record = {"site": SITE, "url": page.url, **fields}
        records.save(record, FetchInfo(1e9, len(html)), page=page, asked=key)
    store.flush()
