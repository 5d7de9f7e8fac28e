import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.deepweb.exploration import ExplorationRules, Role, SiteExploration
from crawler.documents.page import Page
from crawler.focused.ranker import LinkRanking, Ranker
from crawler.text.topic import Topic
from tests.deepweb.ranking import explore

HOME = "http://shop.test"
SHOP = "<title>Heron Books</title><p>Books by every author, by ISBN. " + "Good books, authors. " * 8
GARDEN = "<title>Garden</title><p>" + "Seeds and soil for every season. " * 8
SEARCH = '<form action="/search"><input type="search" name="q"></form>'
RULES = ExplorationRules(Topic("books, author, isbn"), least_score=0.5, pages=20, patience=6)


def new_ranker():
    return Ranker(LinkRanking(RULES.topic))


def links(*paths):
    return "".join(f'<li><a href="{path}">{path.strip("/")}</a></li>' for path in paths)


def walk(site, ranker=None, exploration=None):
    """The paths that an exploration reads, and its forms. It is stored after each page."""
    ranker = ranker or new_ranker()
    exploration = exploration or SiteExploration.begin(Role.SITE, f"{HOME}/")
    paths, forms = [], []
    while step := exploration.next_step(RULES):
        paths.append(path := step.url.removeprefix(HOME).partition("#")[0])
        if (html := site(path)) is not None:
            forms += explore(exploration, Page(step.url, html), step, RULES, ranker).forms
        exploration = SiteExploration.from_json(json.loads(json.dumps(exploration.to_json())))
    return paths, forms, exploration


def test_an_off_topic_site_costs_one_page():
    assert walk(lambda path: GARDEN + SEARCH + links("/search", "/a"))[:2] == (["/"], [])


def test_a_form_ends_the_exploration_unless_a_link_promises_another():
    advanced = '<form action="/expert" method="post">Title <input name="ti"><button>Search</form>'
    template = SHOP + SEARCH + links("/about", "/search?q=poetry", "/advanced-search")
    paths, forms, _ = walk(lambda path: template + advanced * (path == "/advanced-search"))
    assert paths == ["/", "/advanced-search"]
    assert [(form.method, form.field) for form in forms] == [("GET", "q"), ("POST", "ti")]


@pytest.mark.parametrize("action", ["", "/search;jsessionid={}", "/shelf/{}/search", "/search#{}"])
def test_a_box_on_every_page_is_one_form(action):
    def site(path):
        form = f'<form action="{action.format(len(path))}"><input type="search" name="q"></form>'
        return SHOP + form + links("/search", "/catalogue")

    paths, forms, _ = walk(site)
    assert (len(paths), len(forms)) == (3, 1)


def test_a_large_section_does_not_take_the_budget():
    news = links(*(f"/gifts/{letter}" for letter in "abcdefghijklmnop"))
    paths, forms, _ = walk(lambda path: SHOP + news + links("/z/z") + SEARCH * (path == "/z/z"))
    assert len(forms) == 1
    assert paths.index("/z/z") == 2


def test_an_endless_site_is_left_early_and_a_second_visit_ends_at_the_budget():
    def site(path):
        return SHOP + links(f"{path}a", f"{path}b")

    ranker = new_ranker()
    first, _, exploration = walk(site, ranker)
    assert len(first) == 1 + RULES.patience
    assert exploration.deserves_return(RULES)
    second, _, exploration = walk(site, ranker, exploration)
    assert len(set(first + second)) == len(first + second) == RULES.pages
    assert not exploration.deserves_return(RULES)


def test_the_way_to_one_sites_form_is_tried_first_on_the_next():
    menu = SHOP + links("/team/", "/gifts/", "/events/", "/holdings/")
    pages = {"/holdings/": menu + links("/inner/"), "/inner/": menu + SEARCH}
    ranker = new_ranker()
    first, second = (walk(lambda path: pages.get(path, menu), ranker)[0] for _ in range(2))
    assert first.index("/holdings/") == 4
    assert second[:3] == ["/", "/holdings/", "/inner/"]


def test_a_shop_whose_home_page_says_little_is_judged_by_its_items():
    languages = "<select>" + "<option>Norsk nynorsk</option>" * 100 + "</select>"
    template = f"<title>Heron</title>{languages}{SEARCH} Books. " + "In stock, sent today. " * 10
    home = template + "More books." + links("/offers/", "/team/", "/p/1", "/p/2", "/p/3")
    item = template + "Type: book. Author: Ada. ISBN: 1."
    paths, forms, _ = walk(lambda path: item if path.startswith("/p/") else home)
    assert (paths[1], len(forms)) == ("/p/1", 1)


def test_a_splash_page_does_not_rule_a_site_out():
    assert len(walk({"/": '<a href="/in">Enter</a>', "/in": SHOP + SEARCH}.get)[1]) == 1


def test_a_doubtful_site_whose_links_are_dead_still_gives_its_form():
    home = "<title>Heron Books</title>Any author, any ISBN." + " We are open all day." * 8
    paths, forms, _ = walk({"/": home + SEARCH + links("/gone")}.get)
    assert paths == ["/", "/gone", "/"]
    assert [form.url for form in forms] == [f"{HOME}/"]


@given(st.lists(st.lists(st.text("ab/?=1#.", max_size=6), max_size=5), min_size=1, max_size=6))
def test_any_exploration_ends_within_its_budget_and_reads_no_page_twice(menus):
    paths, _, _ = walk(lambda path: SHOP + links(*menus[len(path) % len(menus)]))
    assert len(set(paths)) == len(paths) <= RULES.pages
