import pytest

from crawler.deepweb.crawl.locator import Locator
from crawler.deepweb.exploration import ExplorationRules, Role
from crawler.deepweb.queries import SiteDatabase
from crawler.documents.page import Page
from crawler.focused.ranker import LinkRanking, Ranker
from crawler.navigation.forms.recipe import Recipe
from crawler.store.database import Store
from crawler.text.topic import Topic
from tests.deepweb.ranking import explore, ranked

BLOG = "<title>Heron Books</title><p>Books by every author, by ISBN. " + "Good books, authors. " * 8
SHOP = BLOG + '<form action="/search"><input type="search" name="q"></form>'
OTHER = "<title>Garden</title><p>" + "Seeds and soil for every season. " * 8


def to(*sites, text="See"):
    return "".join(f'<li><a href="http://{site}/">{text}</a></li>' for site in sites)


@pytest.fixture
def visits(tmp_path):
    """The sites in the order of their visits, one at a time, from the site `start`."""

    def crawl(web, *, few=0, engine=None):
        topic = Topic("books, author, isbn")
        rules = ExplorationRules(topic, least_score=0.5, pages=20, patience=6)
        ranker, order = Ranker(LinkRanking(topic)), []
        with Store(tmp_path) as store:
            locator = Locator(SiteDatabase(store, 1), rules, engine, few)
            locator.seed(["http://start/"])
            while visit := locator.next_visit(is_idle=True):
                while step := visit.exploration.next_step(rules):
                    order.append(name := step.url.removeprefix("http://").rstrip("/"))
                    page = Page(step.url, web.get(name, OTHER))
                    if visit.exploration.role is Role.SEARCH:
                        locator.take_in_results(page)
                    elif visit.exploration.role is Role.HUB:
                        locator.take_in_hub(visit, ranked(ranker, page))
                    else:
                        findings = explore(visit.exploration, page, step, rules, ranker)
                        locator.take_in(visit, page, findings)
                    locator.sites.save(visit)
                locator.leave(visit)
        return order

    return crawl


def test_links_of_a_site_with_a_form_go_before_better_links_of_one_without(visits):
    web = {
        "start": OTHER + to("blog", text="Books and authors") + to("shop", text="Books"),
        "blog": BLOG + to("low", text="Books by author and ISBN"),
        "shop": SHOP + to("high"),
    }
    assert visits(web) == ["start", "blog", "shop", "high", "low"]


def test_links_seen_before_the_form_move_up_with_it(visits):
    web = {
        "start": OTHER + to("blog", text="Books and authors") + to("shop", text="Books"),
        "blog": BLOG + to("low", text="Books by author and ISBN"),
        "shop": BLOG + to("high") + '<a href="/search">Search</a>',
        "shop/search": SHOP,
    }
    assert visits(web)[-2:] == ["high", "low"]


def test_off_topic_sites_are_crossed_last_and_not_for_ever(visits):
    web = {"start": OTHER + to("a", "shop"), "shop": SHOP + to("z")}
    web |= {site: OTHER + to(further) for site, further in zip("abcd", "bcde", strict=True)}
    assert visits(web) == ["start", "a", "shop", "z", "b", "c"]


@pytest.mark.parametrize(("few", "first"), [(0, "aside"), (5, "neighbour")])
def test_a_seen_page_that_lists_good_sites_becomes_a_hub_when_candidates_run_low(
    visits, few, first
):
    web = {
        "start": OTHER + to("a", "hub", "shop1", "shop2"),
        "a": OTHER + to("aside"),
        "hub": OTHER + to("shop1", "shop2", "neighbour"),
        "shop1": SHOP,
        "shop2": SHOP,
    }
    assert visits(web, few=few)[5] == first


def test_a_start_that_links_nowhere_is_searched_in_reverse(visits):
    web = {
        "start": BLOG,
        "engine/?q=start": '<a href="http://hub/list">Hub</a>',
        "hub/list": BLOG + to("a") + '<a rel="next" href="/list?page=2">Next</a>',
        "hub/list?page=2": BLOG + to("b"),
    }
    order = visits(web, engine=Recipe.from_template("http://engine/?q={query}"))
    assert order[:4] == list(web)
    assert sorted(order[4:]) == ["a", "b", "hub"]
