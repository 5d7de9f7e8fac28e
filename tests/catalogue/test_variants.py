"""Variants that only an engine's JSON has."""

import re

from tests.catalogue.shops import ShopifyShop, WooShop, as_json, gtin, offers, product, truth
from tests.catalogue.test_crawl import crawl


def test_woocommerce_s_api_gives_the_variations_that_a_page_lacks(wrapsmith, serve):
    site = serve(shop := WooShop(size=2, sizes={0: 3, 1: 104}))
    items = crawl(wrapsmith, site.url).items
    sizes = [(f"HW-1001-{size}", (product(1)["cents"] + size) / 100) for size in range(104)]
    assert sorted((one["sku"], one["price"]) for one in items) == sorted(
        [("HW-1000", 5.99), *sizes]
    )
    last = next(one for one in items if one["sku"] == "HW-1001-103")
    assert (last["variant"], last["category"]) == ("Size: 103", "garden")

    shop.sizes[1] = 103
    site.asked.clear()
    changes = wrapsmith.crawl("refresh", all="yes").items
    assert [(one["field"], one["new"]) for one in changes] == [("page", "gone")]
    assert site.paths.count("/index.php") == 3


class BarcodeShop(ShopifyShop):
    """Has its barcodes in each product's own JSON, and nowhere else."""

    def answer(self, path, fields):
        if found := re.fullmatch(r"/products/.*-no-(\d+)\.js", path):
            one = self.product(int(found[1]) - 1)
            variants = [
                {"sku": each["sku"], "barcode": each["gtin"], "price": each["cents"]}
                | {"available": each["in_stock"]}
                for each in self.variants(one)
            ]
            return as_json({"title": one["title"], "variants": variants})
        answer = super().answer(path, fields)
        return re.sub(r"50123\d{8}", "", answer) if isinstance(answer, str) else answer


def test_a_barcode_is_found_and_refreshed_in_shopify_s_json_for_one_product(wrapsmith, serve):
    site = serve(shop := BarcodeShop(size=4))
    large = gtin(5_000_000)
    (item,) = wrapsmith.crawl("products", site=site.url, codes=large).items
    wanted = ("HW-1000-L", large, 8.99, "GBP")
    assert (item["sku"], item["gtin"][-13:], item["price"], item["currency"]) == wanted

    shop.changes[0] = {"cents": 500}
    changes = wrapsmith.crawl("refresh", all="yes").items
    assert [(one["field"], one["new"]) for one in changes] == [("price", 8.0)]
    assert [one["gtin"] for one in wrapsmith.rows("export", "records")] == [item["gtin"]]


def test_a_catalogue_spends_no_request_on_barcodes(wrapsmith, serve):
    site = serve(BarcodeShop(size=4))
    assert set(truth(range(4))) < set(offers(crawl(wrapsmith, site.url).items))
    assert not [path for path in site.paths if path.endswith(".js")]
