"""Two addresses may be one listing, and two pages that look alike may be two."""

import re
import signal

import pytest

from tests.listings.test_which_listing import watch_by, without_codes
from tests.one_path.shop import SwitchShop, make_product
from tests.runs.test_crashes import Tripwire
from tests.serving import redirect


class ShopWithoutBarcodes(SwitchShop):
    """Its sizes have no codes of their own either."""

    def design(self, one, shown):
        page = re.sub(r"<tr><th>EAN.*?</tr>", "", super().design(one, shown))
        return page.replace(shown.sku, shown.sku.removesuffix(f"-{shown.name[:1]}"))

    def markup(self, one, variant):
        stated = super().markup(one, variant)
        return {name: value for name, value in stated.items() if name not in ("sku", "gtin13")}

    def matching(self, query):
        return [one for one, variant in self.offers() if variant.sku.startswith(query)]


def prices(user):
    return sorted(row["price"] for row in user.rows("export", "records"))


def true_prices(shop):
    return sorted(shop.price(variant) for _, variant in shop.offers())


def test_namesakes_in_two_folders_are_two_listings(user, serve):
    site = serve(shop := without_codes(SwitchShop(size=5)))
    for one, folder in zip(shop.products[1:3], ("men", "women"), strict=True):
        one.title, one.path = "Oxford Shirt", f"/item/{folder}/oxford-shirt"
    user.watch(None, "--site", site.url)
    assert user.check() + user.check() == []
    assert prices(user) == true_prices(shop)


def test_products_that_share_a_code_are_two_listings(user, serve):
    site = serve(shop := ShopWithoutBarcodes(size=6))
    shop.products[1].title, shop.products[4].title = "Linen Lamp", "Linen Lamp Shade"
    shop[4].sku = shop[1].sku
    assert len(user.crawl("catalogue", site=site.url).items) == 6
    watch_by(user, "address", shop, site)
    assert prices(user) == true_prices(shop)


@pytest.mark.parametrize("has_codes", [True, False])
@pytest.mark.parametrize("has_list", [True, False])
def test_a_catalogue_meets_the_new_addresses_first(user, serve, has_codes, has_list):
    site = serve(shop := SwitchShop(size=5) if has_codes else without_codes(SwitchShop(size=5)))
    if has_list:
        watch_by(user, "address", shop, site)
    else:
        user.watch(None, "--site", site.url)
        assert user.check() == []
    for number, one in enumerate(shop.products):
        shop.move(one, f"/item/new-{number}", redirects=True)
        shop[number].sku = f"N{7000 + number}"
    if has_list:
        user.crawl("catalogue", site=site.url)
    shop[1].cents -= 100
    assert user.check() == ["drop"]
    assert prices(user) == true_prices(shop)


def test_a_card_whose_link_redirects_is_its_pages_listing(user, serve):
    shop = SwitchShop(size=5)

    def answer(asked):
        if asked.path.startswith("/item/via/"):
            return redirect(asked.path.replace("/via/", "/").removesuffix("-x"))
        page = shop(asked)
        return page and re.sub(r'href="/item/([^"]+)', r'href="/item/via/\1-x', page)

    site = serve(answer)
    user.crawl("catalogue", site=site.url, details="no")
    shop[1].cents -= 100
    assert " new and " not in user.crawl("catalogue", site=site.url).stderr
    user.crawl("catalogue", site=site.url, details="no")
    assert prices(user) == true_prices(shop)


def test_a_card_brings_a_gone_listing_back(user, serve):
    site = serve(shop := SwitchShop(size=6))
    for is_listed, details in ((True, "yes"), (False, "yes"), (True, "no")):
        shop[2].listed = is_listed
        user.crawl("catalogue", site=site.url, details=details)
        assert prices(user) == true_prices(shop)


@pytest.mark.parametrize("other_crawl", ["catalogue", "products"])
def test_another_crawl_keeps_to_the_watched_size_that_has_no_code(user, serve, other_crawl):
    site = serve(shop := ShopWithoutBarcodes(size=5))
    shop.products[2] = make_product(2, sizes=3)
    codes = [f"HW-{1000 + number}" for number in range(5)]
    user.watch(codes if other_crawl == "products" else None, "--site", site.url)
    assert user.check() == []
    shop[2].in_stock = False
    listed = {"codes": "list.csv"} if other_crawl == "products" else {}
    user.crawl(other_crawl, site=site.url, **listed)
    assert user.check() == ["sold-out"]
    assert user.alerts[0]["variant"] == "Small"


def test_pages_that_waited_in_a_stopped_crawl_replace_no_newer_price(wrapsmith, user, serve):
    shop, opened = SwitchShop(size=14), []

    def answer(asked):
        if asked.path.startswith("/item/"):
            opened.append(asked.path)
            tripwire.countdown = 1 if len(opened) == 9 else -1
        return shop(asked)

    site = serve(tripwire := Tripwire(answer))
    one_at_a_time = ("-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1")
    call = wrapsmith.crawl_arguments("catalogue", *one_at_a_time, site=site.url)
    tripwire.stop(wrapsmith, call, after=-1, signal_number=signal.SIGINT)
    for _, variant in shop.offers():
        variant.cents -= 100
    watch_by(user, "gtin", shop, site)
    user.crawl("catalogue", site=site.url)
    assert user.new_events() == []
    assert prices(user) == true_prices(shop)
