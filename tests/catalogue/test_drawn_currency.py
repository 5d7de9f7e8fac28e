"""JSON that names no currency is checked against a page, also where pages need a browser."""

from tests.conftest import require_program
from tests.listings.test_currencies import MarketsShop, prices, true_prices


def test_a_refresh_sees_that_the_currency_has_changed(wrapsmith, serve):
    require_program("chromium", "chromium")
    site = serve(shop := MarketsShop(grants_wishes=False, sets_cookie=False))
    wrapsmith.crawl("catalogue", site=site.url, render="always")
    shop.visitors_currency = "EUR"
    wrapsmith.crawl("refresh", all="yes")
    assert prices(wrapsmith.rows("export", "records")) == true_prices(site.name, "EUR")
