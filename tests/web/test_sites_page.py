"""What Sites says of a wrapper, and correcting a record that has no stored page."""

import json

import pytest

from crawler.io.inputs.lists import read_urls
from crawler.store.database import Store
from crawler.store.listings import FetchInfo, Listings, all_records
from tests.catalogue.shops import ListShop, WooShop, product
from tests.correction.trade_shop import SITE, WRAPPER, stock
from tests.search.library import save_record
from tests.web.conftest import visiting
from tests.web.reading import link, notice, page, rows, send, submit, texts

FIGURES = {"confidence": 0.96, "matched": 10, "samples": 10}
LEARNED = {
    "fields": WRAPPER["fields"]
    | {"title": {"rules": ["//h1"], **FIGURES}}
    | {"publisher": {"rules": ["//tr[th='Publisher']/td"], **FIGURES}}
}


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        yield store


def shown(store):
    """The confidence and the example of each field."""
    store.flush()
    with visiting(store.folder.parent) as client:
        return {row[0].split()[0]: row[1:3] for row in rows(page(client, f"/site?name={SITE}"))}


def edit(store, **fields):
    path = store.folder / "sites" / SITE / "books-wrapper.json"
    path.write_text(json.dumps({"fields": LEARNED["fields"] | fields}))


@pytest.mark.parametrize(
    ("field", "confidence"),
    [
        (LEARNED["fields"]["title"], "0% 0 of 8 stored records agree"),
        ({"rules": ["//th[.='Publisher']/../td"], **FIGURES}, "100% 8 of 8 stored records agree"),
        (LEARNED["fields"]["publisher"] | {"confidence": 1, "samples": 99}, "96% 10 of 10 samples"),
    ],
)
def test_an_edited_field_has_its_true_confidence(store, field, confidence):
    stock(store, wrapper=LEARNED)
    edit(store, publisher=field)
    fields = shown(store)
    assert (fields["publisher"][0], fields["title"][0]) == (confidence, "96% 10 of 10 samples")


def test_records_that_an_edited_rule_has_read_do_not_confirm_it(store):
    stock(store, wrapper=LEARNED)
    edit(store, publisher=LEARNED["fields"]["title"])
    shown(store)
    records = Listings(store, SITE, "products")
    for listing in records.newest(8):
        records.correct(listing.id, {"publisher": listing.data["title"]})
        records.confirm(listing.id, 4e9)
    assert shown(store)["publisher"][0] == "Written by you, not measured"


def test_an_example_is_the_records_value_and_not_the_rules(store):
    fields = WRAPPER["fields"] | {"list_price": WRAPPER["fields"]["price"]}
    stock(store, wrapper={"fields": fields}, size=1)
    fields = shown(store)
    assert (fields["price"][1], fields["list_price"][1]) == ("5.49 GBP", "Nothing on this page")


def with_trade_prices(shop):
    """The shop, where each product's page also has a price that is one pound lower."""

    def answer(asked):
        html = shop(asked)
        for one in map(product, range(shop.size)):
            if asked.path == shop.path_of(one):
                trade = f'<p class="trade">Members pay <b>£{one["cents"] / 100 - 1:.2f}</b></p>'
                return html.replace("</main>", f"{trade}</main>")
        return html

    return answer


@pytest.mark.parametrize(
    ("shop", "details", "source"), [(WooShop, "yes", "JSON"), (ListShop, "no", "a list")]
)
def test_a_record_from_json_or_a_list_is_corrected_on_the_page(
    wrapsmith, serve, shop, details, source
):
    site = serve(with_trade_prices(shop(size=16)))
    wrapsmith.crawl("catalogue", site=site.url, details=details, render="never")
    one = product(4)
    url, trade = f"{site.url}/item/{one['slug']}", f"{one['cents'] / 100 - 1:.2f}"
    refusal = wrapsmith("correct", site.url, "price", "--on", url, "--to", trade, status=2).stderr
    assert f"crawl products -a urls={url}," in refusal
    with visiting(wrapsmith.folder, AUTOTHROTTLE_ENABLED=False) as client:
        item = page(client, link(page(client, "/records"), one["title"]))
        found = page(client, link(item, "Correct"))
        assert source in texts(found, ".card p")[0]
        found = submit(client, found, "Download the page")
        found = submit(client, page(client, link(found, f"£{trade}")), "Correct the price")
        assert notice(found).startswith("Corrected price")
        assert "Not yet corrected" in texts(found, ".control")[0]
        submit(client, found, "Refresh all records")
        assert not page(client, f"/site?name={site.name}").css(".control")
    with Store(wrapsmith.folder / ".wrapsmith") as store:
        prices = sorted(int(record["price"] * 100) for record in all_records(store))
    assert prices == sorted(product(number)["cents"] - 100 for number in range(16))
    assert [one for one in wrapsmith.rows("export", "changes") if one["field"] == "price"] == []


def test_a_page_that_cannot_be_kept_says_why(wrapsmith, serve):
    wrapsmith.crawl("catalogue", site=serve(WooShop(size=4)).url, render="never")
    with visiting(wrapsmith.folder, AUTOTHROTTLE_ENABLED=False, KEPT_PAGES_MB=0) as client:
        item = page(client, link(page(client, "/records"), product(1)["title"]))
        found = submit(client, page(client, link(item, "Correct")), "Download the page")
    assert "KEPT_PAGES_MB" in texts(found, "#problem")[0]


def test_a_records_address_is_downloaded_as_one_address(store, started):
    save_record(store, "a.test", "k1,http://b.test/", title="Kettle")
    [listing] = Listings(store, "a.test", "products").newest(1)
    with visiting(store.folder.parent) as client:
        send(client, "/correct/download", site="a.test", subject="products", key=listing.id)
    [(_, arguments)] = started
    assert read_urls(arguments["urls"]) == ["http://a.test/item/k1%2Chttp://b.test/"]


def test_a_variant_is_corrected_on_the_page_that_is_stored_with_another(store):
    stock(store, size=1)
    [first] = (records := Listings(store, SITE, "products")).newest(1)
    other = {"site": SITE, "url": first.url, "title": "Boxed", "sku": "B1", "variant": "Boxed"}
    records.save(other, FetchInfo(1.1e9, 0))
    [variant] = (one for one in records.newest(2) if one.id != first.id)
    with visiting(store.folder.parent) as client:
        found = page(client, f"/correct?site={SITE}&subject=products&key={variant.id}")
    assert (texts(found, ".up"), bool(link(found, "£3.49"))) == (["← Boxed"], True)
