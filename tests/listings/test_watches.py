"""A watch says when it is blind, misses no move, and fetches only what someone wants."""

import pytest

from tests.catalogue.shops import ListShop, offers
from tests.listings.user import text_of
from tests.one_path.shop import SwitchShop, make_product
from tests.serving import Reply


@pytest.fixture
def shop():
    return SwitchShop(size=6)


@pytest.fixture
def site(serve, shop):
    return serve(shop)


def watch_codes(user, shop, site, *options):
    user.watch([variant.gtin for _, variant in shop.offers()], "--site", site.url, *options)
    assert user.check() == []


def blind(shop, cause):
    shop.shows_prices = cause != "no-prices"
    shop.wall = cause if shop.shows_prices else None


@pytest.mark.parametrize("cause", ["down", "refusing", "no-prices", "home-page", "country-choice"])
def test_a_failing_shop_is_reported_once_and_so_is_its_recovery(user, shop, site, cause):
    watch_codes(user, shop, site)
    before = shop.truth()
    blind(shop, cause)
    shop[3].cents = 950
    user.days += 1.1
    user.crawl("refresh", status=1)
    assert user.check(status=1) == ["shop-failing"]
    assert (user.alerts[0]["site"], bool(user.alerts[0]["new"])) == (site.name, True)
    user.crawl("refresh", status=1)  # A moment later, nothing may be due. All is not well.
    (digest,) = user.receiver.messages
    assert "shop-failing" in digest["title"]
    assert site.name in digest["message"]
    assert offers(user.rows("export", "records")) == before
    assert {row["cheapest_price"] for row in user.rows("compare", "rivals")} == {None}
    if cause == "down":
        with user.browsing() as open_page:
            assert "with problems" in text_of(open_page("/runs").css("tbody tr")[0]).lower()

    blind(shop, None)
    shop[3].cents = 900
    assert user.check() == ["drop", "shop-recovered"]
    assert user.moves()[0] == ("drop", 9.92, 9.0)
    assert len(user.receiver.messages) == 2


@pytest.mark.parametrize("wall", ["home-page", "country-choice"])
def test_watched_addresses_that_all_redirect_are_not_delisted(user, shop, site, wall):
    user.watch([site.url + one.path for one in shop.products])
    assert user.check() == []
    shop.wall = wall
    assert user.check(status=1) + user.check(status=1) == ["shop-failing"]
    assert offers(user.rows("export", "records")) == shop.truth()


def test_a_visit_dated_in_the_future_is_due(user, shop, site):
    watch_codes(user, shop, site)
    user.days += 365
    assert user.check() == []
    user.days -= 365
    shop[3].cents = 900
    assert user.check() == ["drop"]
    shop[3].cents = 800
    assert user.check() == ["drop"]
    assert user.moves() == [("drop", 9.0, 8.0)]


def test_small_moves_add_up_to_a_threshold(user, shop, site):
    shop[0].cents = shop[1].cents = shop[2].cents = 1000
    watch_codes(user, shop, site, "--when", "drop:10%,rise:1.00")
    days = [
        ((940, 1060, 940), []),
        ((880, 1120, 1000), [("drop", 10.0, 8.8), ("rise", 10.0, 11.2)]),
        ((860, 1140, 940), []),
    ]
    for prices, moves in days:
        shop[0].cents, shop[1].cents, shop[2].cents = prices
        user.check()
        assert user.moves() == moves


def test_a_removed_watchs_pages_are_no_longer_fetched(user, shop, site):
    user.run("watch", "kept", "--list", user.write_list([shop[0].gtin]), "--site", site.url)
    watch_codes(user, shop, site)
    user.run("watch", "rivals", "--remove")
    site.asked.clear()
    user.days += 40
    user.crawl("refresh")
    assert [path for path in site.paths if path.startswith("/item/")] == [shop.products[0].path]
    assert len(user.history()) == shop.size


def test_a_watch_with_no_list_follows_all_that_the_shop_sells(user, shop, site):
    user.watch(None, "--site", site.url)
    assert user.check() == []
    assert offers(user.rows("export", "records")) == shop.truth()
    assert user.receiver.messages == []

    gone, new = shop.products[4], make_product(9)
    shop.products[4], shop[1].cents, shop[2].cents = new, 700, 900
    assert user.check() == ["delisted", "drop", "listed", "rise"]
    assert [row["title"] for row in user.alerts] == [
        one.title for one in (gone, shop.products[1], new, shop.products[2])
    ]
    assert offers(user.rows("export", "records")) == shop.truth()
    assert user.check() == []
    assert len(user.receiver.messages) == 1


@pytest.mark.parametrize("target", ["product", "list"])
def test_what_the_first_check_could_not_read_is_no_news(user, serve, shop, target):
    broken = {shop.products[5].path if target == "product" else "/all?page=2"}
    site = serve(lambda asked: Reply("Oops", 500) if asked.target in broken else shop(asked))
    user.watch(None, "--site", site.url)
    assert user.check(status=1) == []
    assert broken.pop() in user.result.stderr
    assert user.check() == []
    assert len(user.cells(site.name)) == 6


def test_a_watch_that_is_given_another_category_starts_anew(user, serve):
    site = serve(ListShop(size=9))
    for category in ("kitchen", "garden"):
        user.watch(None, "--site", f"{site.url}/category/{category}")
        assert user.check() == []
        assert len(user.cells(site.name)) == 3


def test_a_shop_whose_lists_fail_does_not_recover_unasked(user, serve, shop):
    working = ["/"]
    site = serve(
        lambda asked: shop(asked) if asked.path.startswith(tuple(working)) else Reply("", 500)
    )
    user.watch(None, "--site", site.url)
    assert user.check() == []
    working[:] = ["/item/", "/robots.txt"]
    user.crawl("refresh", all="yes", status=1)
    user.crawl("refresh", status=1)
    assert user.new_events() == ["shop-failing"]


def test_a_listing_that_went_during_a_pause_is_delisted_on_resuming(user, shop, site):
    user.crawl("catalogue", site=site.url)
    watch_codes(user, shop, site)
    user.run("watch", "rivals", "--pause")
    shop[1].listed = False
    user.crawl("refresh", all="yes")
    user.run("watch", "rivals", "--resume")
    assert user.check() == ["delisted"]


def test_a_few_addresses_that_all_go_are_delisted_if_the_shop_sells_on(user, shop, site):
    user.watch([site.url + one.path for one in shop.products[3:]])
    assert user.check() == []
    del shop.products[3:]
    assert user.check() == ["delisted"] * 3


def test_the_sizes_on_one_page_cost_one_request(user, shop, site):
    sized = shop.products[2] = make_product(2, sizes=3)
    watch_codes(user, shop, site)
    sized.variants[1].cents -= 100
    site.asked.clear()
    assert user.check() == ["drop"]
    assert user.alerts[0]["variant"] == "Medium"
    assert site.paths.count(sized.path) == 1
