import json
import signal
import time
from collections import Counter

import pytest

from tests.catalogue.shops import (
    ListShop,
    ScriptedShop,
    ShopifyShop,
    SitemapShop,
    WooShop,
    offers,
    product,
    sitemap,
    truth,
)
from tests.conftest import require_program
from tests.serving import Reply
from tests.shops import write_samples

QUICK = ("-s", "LEARNING_PAGES=6")


def crawl(wrapsmith, url, *flags, **arguments):
    return wrapsmith.crawl("catalogue", *QUICK, *flags, site=url, **arguments)


def product_paths(site):
    return [path for path in site.paths if "-no-" in path and not path.startswith("/api/")]


def with_large_sizes(numbers):
    large = [
        (f"{sku}-L", title, round(price + 3, 2), stock)
        for sku, title, price, stock in truth(n for n in numbers if n % 10 == 0)
    ]
    return sorted(truth(numbers) + large)


def test_shopify_gives_each_variant_from_its_json(wrapsmith, serve):
    site = serve(ShopifyShop(size=300))
    result = crawl(wrapsmith, site.url, "-L", "INFO")
    assert offers(result.items) == with_large_sizes(range(300))
    assert "330 records, from Shopify's products.json. The catalogue is complete." in result.stderr
    assert {item["currency"] for item in result.items} == {"GBP"}
    assert sum(item["list_price"] is not None for item in result.items) == 60
    assert len(site.asked) <= 12
    assert "item_dropped_count" not in result.stderr
    assert offers(wrapsmith.rows("export", "records")) == offers(result.items)


def test_json_that_the_pages_contradict_gives_only_the_addresses(wrapsmith, serve):
    site = serve(ShopifyShop(size=12, json_surcharge=-100, most_per_page=5))
    result = crawl(wrapsmith, site.url, "-L", "INFO")
    assert offers(result.items) == with_large_sizes(range(12))
    assert "has another price than the page of" in result.stderr
    assert max(Counter(product_paths(site)).values()) == 1


def test_woocommerce_is_read_in_its_own_units(wrapsmith, serve):
    site = serve(WooShop(size=230))
    assert offers(crawl(wrapsmith, site.url).items) == truth(range(230))
    assert len(site.asked) <= 11


@pytest.mark.parametrize("shop", [ShopifyShop, WooShop, SitemapShop])
def test_a_category_s_address_gives_that_category_alone(wrapsmith, serve, shop):
    site = serve(made := shop(size=18))
    result = crawl(wrapsmith, site.url + made.list_path("study"))
    assert offers(result.items) == truth(range(2, 18, 3))
    assert "The category is complete." in result.stderr


def test_a_sitemap_s_products_are_told_from_its_other_pages(wrapsmith, serve):
    site = serve(SitemapShop(size=30))
    result = crawl(wrapsmith, site.url)
    assert offers(result.items) == truth(range(30))
    assert "from its sitemap. The catalogue is complete." in result.stderr
    assert len(product_paths(site)) == 30
    assert sum(path.startswith("/blog/") for path in site.paths) <= 8


def endless_index(asked):
    return sitemap([f"/sitemap.xml?n={int(asked.fields().get('n', 0)) + 1}"], "sitemapindex")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Reply("<urlset><url><loc>/copper-kettle-no-1.html</loc></url><url><l"), "is broken XML"),
        (sitemap(["/sitemap.xml"], "sitemapindex"), "in a loop"),
        (endless_index, "is nested more than 5 indexes deep"),
        (sitemap(["/copper-kettle-no-1.html"]), ""),
    ],
    ids=["broken", "loop", "endless", "stale"],
)
def test_the_lists_make_up_for_a_bad_sitemap(wrapsmith, serve, answer, message):
    site = serve(SitemapShop(size=9, pages={"/sitemap.xml": answer}))
    result = crawl(wrapsmith, site.url)
    assert offers(result.items) == truth(range(9))
    assert message in result.stderr
    assert "its list pages. The catalogue is complete." in result.stderr


def test_sort_orders_filters_and_a_calendar_are_not_new_lists(wrapsmith, serve):
    def calendar(asked):
        month = int(asked.fields()["month"])
        return f'<title>Events</title><h1>Month {month}</h1><a href="?month={month + 1}">On</a>'

    links = '<a href="/whats-on?month=1">What is on</a>'
    site = serve(ListShop(size=20, extra_links=links, pages={"/whats-on": calendar}))
    result = crawl(wrapsmith, site.url)
    assert offers(result.items) == truth(range(20))
    assert "from its list pages. The catalogue is complete." in result.stderr
    assert len(site.asked) <= 20 + 6 + 16
    assert not [one for one in site.asked if "cart" in one.target or "sort" in one.target]


def test_without_details_only_the_lists_are_read(wrapsmith, serve):
    site = serve(ListShop(size=40, loads_more=True))
    result = crawl(wrapsmith, site.url, details="no")
    wanted = sorted((title, price, "GBP") for _, title, price, _ in truth(range(40)))
    assert sorted((one["title"], one["price"], one["currency"]) for one in result.items) == wanted
    assert not product_paths(site)


def test_a_product_has_one_stored_record_with_details_or_without(wrapsmith, serve):
    site = serve(ShopifyShop(size=9))
    for details in ("no", "yes", "no"):
        crawl(wrapsmith, site.url, details=details)
    assert offers(wrapsmith.rows("export", "records")) == with_large_sizes(range(9))


def test_a_shop_that_shows_only_a_selection_is_not_called_complete(wrapsmith, serve):
    hidden = dict.fromkeys(("/category/kitchen", "/category/garden", "/category/study"))
    result = crawl(wrapsmith, serve(ListShop(pages=hidden)).url)
    assert offers(result.items) == truth(range(3))
    assert "not known to be complete" in result.stderr


def test_a_drawn_shop_is_read_through_the_json_that_it_loads(wrapsmith, serve):
    require_program("chromium", "chromium")
    site = serve(shop := ScriptedShop(size=40))
    result = crawl(wrapsmith, site.url)
    assert offers(result.items) == truth(range(40))
    assert "the JSON that its pages load. The catalogue is complete." in result.stderr
    assert site.paths.count("/api/v2/settings") <= 7
    shop.changes[30] = {"cents": 111}
    changes = wrapsmith.crawl("refresh", all="yes").items
    assert [(one["field"], one["new"]) for one in changes] == [("price", 1.11)]
    assert site.paths.count("/api/v2/settings") <= 7


def test_the_budget_counts_pages_and_the_summary_names_it(wrapsmith, serve):
    site = serve(ListShop())
    result = crawl(wrapsmith, site.url, max_pages=10)
    assert len([path for path in site.paths if not path.endswith((".txt", ".xml"))]) == 10
    assert len(result.items) == len(product_paths(site)) > 4
    assert "not known to be complete: the crawl stopped at -a max_pages=10." in result.stderr


def test_an_address_with_no_products_says_so(wrapsmith, serve):
    site = serve(ListShop())
    result = crawl(wrapsmith, f"{site.url}/about,{site.url}/nowhere", status=1)
    assert f"{site.url}/about: no products were found" in result.stderr
    assert f"{site.url}/nowhere: no products could be read (HTTP 404)" in result.stderr


def test_pages_that_fail_are_named_and_never_become_records(wrapsmith, serve):
    shop = ListShop(size=12)
    shop.pages[shop.path_of(product(10))] = "<title>Error</title><h1>Database error</h1>"
    result = crawl(wrapsmith, serve(shop).url, status=1)
    assert offers(result.items) == truth([*range(10), 11])
    assert (
        '1 page could not be read (the page shows "Database error" and no product)' in result.stderr
    )


def test_two_products_with_one_code_both_get_a_record(wrapsmith, serve):
    same = {name: product(1)[name] for name in ("sku", "gtin")}
    result = crawl(wrapsmith, serve(ListShop(size=9, changes={8: same})).url)
    assert sorted(one["title"] for one in result.items) == sorted(
        product(n)["title"] for n in range(9)
    )
    assert len(wrapsmith.rows("export", "records")) == 9


def test_samples_teach_a_field_of_their_own(wrapsmith, serve):
    rows = [{"sku": product(n)["sku"], "shelf": f"Bay {n * 3 + 11}"} for n in (4, 9, 14)]
    samples = write_samples(wrapsmith.folder, rows)
    result = crawl(wrapsmith, serve(WooShop(size=15)).url, samples=samples)
    assert {one["shelf"] for one in result.items} == {f"Bay {n * 3 + 11}" for n in range(15)}


@pytest.mark.parametrize(
    ("shop", "arguments"), [(ShopifyShop, {}), (SitemapShop, {}), (ListShop, {"details": "no"})]
)
def test_a_refresh_revisits_what_any_source_gave(wrapsmith, serve, shop, arguments):
    site = serve(made := shop(size=12))
    crawl(wrapsmith, site.url, **arguments)
    made.changes[4] = {"cents": 111}
    made.size = 11
    changes = wrapsmith.crawl("refresh", all="yes").items
    assert sorted((one["title"], one["field"], one["new"]) for one in changes) == sorted(
        [(product(4)["title"], "price", 1.11), (product(11)["title"], "page", "gone")]
    )


def test_a_kill_loses_nothing(wrapsmith, serve):
    site = serve(SitemapShop(size=120, per_sitemap=50))
    call = wrapsmith.crawl_arguments("catalogue", *QUICK, "-O", "feed.jsonl", site=site.url)
    with wrapsmith.start(*call) as process:
        while len(product_paths(site)) < 70 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
        process.communicate()
    result = crawl(wrapsmith, site.url)
    assert "Continuing run 1" in result.stderr
    assert offers(result.items) == truth(range(120))
    assert len(product_paths(site)) <= 120 + 16


def test_an_edit_to_the_rules_for_the_json_is_kept(wrapsmith, serve):
    site = serve(WooShop(size=6))
    crawl(wrapsmith, site.url)
    (path,) = wrapsmith.folder.glob(".wrapsmith/sites/*/products-api.json")
    rules = json.loads(path.read_text())
    rules["lists"]["fields"]["room"] = {"jmespath": "categories[0].name"}
    path.write_text(json.dumps(rules))
    assert {one["room"] for one in crawl(wrapsmith, site.url).items} == {
        "kitchen",
        "garden",
        "study",
    }
