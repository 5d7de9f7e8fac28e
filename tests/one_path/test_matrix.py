"""Every crawl against every obstacle.

A crawl reads the shop. Then the obstacle appears and one price drops, and the crawl runs again.
"""

import shutil
from contextlib import ExitStack

import pytest

from tests.catalogue.shops import offers
from tests.conftest import require_program
from tests.listings.user import DAYS_BETWEEN_CHECKS, HEALTH_EVENTS
from tests.one_path.shop import TRADE_DISCOUNT, SwitchShop, make_product
from tests.serving import serving

CRAWLS = ("look-up", "addresses", "catalogue", "refresh", "watch")
SWITCHES = {"consent": "asks_consent", "scripts": "draws_by_script", "redesign": "redesigned"}
OUTCOMES = {"captcha": "blocked", "down": "failed"}
every_crawl = pytest.mark.parametrize("kind", CRAWLS)


class Crawl:
    """One kind of crawl over one shop, which has read the shop once."""

    def __init__(self, kind, user, serve, shop):
        self.kind, self.user, self.shop, self.site = kind, user, shop, serve(self._answer)
        codes = [variant.gtin for _, variant in shop.offers()]
        urls = [self.site.url + one.address(variant) for one, variant in shop.offers()]
        jobs = {
            "look-up": ("products", {"codes": ",".join(codes), "site": self.site.url}),
            "addresses": ("products", {"urls": ",".join(urls)}),
            "catalogue": ("catalogue", {"site": self.site.url}),
        }
        self.job = jobs.get(kind, ("refresh", {}))
        if kind == "watch":
            user.watch(codes, "--site", self.site.url)
        spider, arguments = jobs["addresses"] if kind == "refresh" else self.job
        items = user.crawl(spider, **arguments).items
        assert offers(user.rows("export", "records") if kind == "watch" else items) == shop.truth()

    def _answer(self, asked):
        return self.shop(asked)

    def again(self, status=0):
        self.user.days += DAYS_BETWEEN_CHECKS
        spider, arguments = self.job
        return self.user.crawl(spider, status=status, **arguments).items

    def finds_the_drop(self, variant, discount=0):
        """Lower a price. The crawl gives every record right, and reports that change alone."""
        old = round(self.shop.price(variant) - discount / 100, 2)
        variant.cents -= 100
        drop = (old, round(old - 1, 2))
        items, truth = self.again(), self.shop.truth(discount)
        assert offers(self.user.rows("export", "records")) == truth
        if self.job[0] == "refresh":
            assert [(one["field"], one["old"], one["new"]) for one in items] == [("price", *drop)]
        else:
            assert offers(items) == truth
        if self.kind == "watch":
            self.user.new_events()
            moves = [move for move in self.user.moves() if move[0] not in HEALTH_EVENTS]
            assert moves == [("drop", *drop)]


@pytest.fixture(scope="module")
def first_runs():
    """By kind: a crawl of the plain shop and its state folder. The servers last for the module."""
    with ExitStack() as servers:
        yield {}, lambda answer: servers.enter_context(serving(answer))


@pytest.fixture
def crawl(kind, user, first_runs, tmp_path_factory):
    """A crawl that has read the plain shop. Each kind does so once, and its state is copied."""
    done, serve = first_runs
    folder = user.wrapsmith.folder
    if kind not in done:
        user.hook = f"json://{serve(user.receiver).name}"
        first = Crawl(kind, user, serve, SwitchShop(size=5))
        done[kind] = first, shutil.copytree(folder, tmp_path_factory.mktemp(kind) / "saved")
    crawl, saved = done[kind]
    shutil.copytree(saved, folder, dirs_exist_ok=True)
    crawl.user, crawl.shop = user, SwitchShop(size=5)
    crawl.site.asked.clear()
    return crawl


@every_crawl
@pytest.mark.parametrize("obstacle", SWITCHES)
def test_an_obstacle_that_appears_is_passed(user, crawl, kind, obstacle):
    if obstacle == "scripts":
        require_program("chromium", "chromium")
    shop = crawl.shop
    setattr(shop, SWITCHES[obstacle], True)
    crawl.finds_the_drop(shop[3])
    if kind == "watch":
        assert [row["event"] for row in user.alerts] == ["drop"]
    assert all(asked.fields()["choice"] == "least" for asked in crawl.site.asked if asked.body)


@pytest.mark.parametrize(
    ("kind", "scripts"), [("refresh", False), ("refresh", True), ("watch", False)]
)
def test_a_refresh_passes_the_question_that_the_look_up_passed(user, serve, kind, scripts):
    if scripts:
        require_program("chromium", "chromium")
    shop = SwitchShop(size=4, asks_consent=True, draws_by_script=scripts)
    Crawl(kind, user, serve, shop).finds_the_drop(shop[3])


@every_crawl
@pytest.mark.parametrize("wall", OUTCOMES)
def test_a_wall_erases_nothing_and_is_named(user, crawl, kind, wall):
    shop = crawl.shop
    shop.wall = wall
    assert crawl.again(status=1) == []
    assert "complete." not in user.result.stderr
    if kind in ("look-up", "addresses"):
        assert [row["outcome"] for row in user.rows("export", "outcomes")] == [OUTCOMES[wall]] * 5
    if wall == "captcha":
        assert "captcha" in user.result.stderr.lower()
    assert offers(user.rows("export", "records")) == shop.truth()
    shop.wall = None
    crawl.finds_the_drop(shop[3])


@every_crawl
def test_each_variant_keeps_its_own_price(user, serve, kind):
    shop = SwitchShop(size=5)
    shop.products[2] = sized = make_product(2, sizes=3)
    crawl = Crawl(kind, user, serve, shop)
    sized.variants.reverse()
    crawl.finds_the_drop(sized.variants[1])
    names = {row["sku"]: row.get("variant") or "" for row in user.rows("export", "records")}
    assert names == {variant.sku: variant.name for _, variant in shop.offers()}
    if kind == "watch":
        assert [row["variant"] for row in user.alerts] == ["Medium"]


@every_crawl
def test_a_correction_holds(user, crawl):
    shop = crawl.shop
    on = ("--on", crawl.site.url + shop.products[1].path)
    user.run("correct", crawl.site.url, "price", *on, "--to", shop.money(shop[1], TRADE_DISCOUNT))
    crawl.finds_the_drop(shop[3], TRADE_DISCOUNT)
