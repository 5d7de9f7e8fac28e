"""Search results and their marks, in real Chromium."""

import pytest

from crawler.search.queries.profiles import change_profile, load_profile
from crawler.store.database import Store
from tests.search.library import save_page, save_pages, save_record
from tests.web.conftest import press

ISBN = "9781916999305"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        save_pages(store)
        for site in ("a.test", "b.test"):
            save_record(store, site, ISBN, title="Quince", price=5)
        save_page(store, "Quince | Shop", "Buy Quince.", url=f"http://b.test/item/{ISBN}")
        change_profile(store, "Mary Ann", profession="cook")
        yield store


def count(tab):
    return int(tab.locator(".count").inner_text().split()[0])


def test_a_books_marks_stay_when_another_shop_comes_to_stand_for_it(store, tab):
    tab.goto("/?q=quince&as=Mary+Ann")
    press(tab, "Like")
    press(tab, "Bookmark")
    first = tab.locator(".results .address").inner_text()
    save_record(store, "b.test", ISBN, title="Quince", price=4, category="Quince jam")
    store.flush()
    tab.reload()
    assert tab.locator(".results .address").inner_text() != first
    press(tab, "Liked")
    press(tab, "Bookmarked")
    assert tab.locator("[aria-pressed=true]").count() == 0


def test_a_book_that_is_also_a_page_is_counted_and_hidden_once(store, tab):
    tab.goto("/?q=quince&as=Mary+Ann")
    assert count(tab) == tab.locator(".results > li").count() == 1
    press(tab, "Hide")
    assert tab.get_by_text("The profile hides every match").is_visible()


def test_concepts_narrow_a_partial_match_and_can_be_taken_back(store, tab):
    tab.goto("/?q=mercury+yeast+astronomer+chemist")
    counts = [count(tab)]
    for _ in range(2):
        tab.locator(".concepts a").first.click()
        counts.append(count(tab))
    assert counts[0] > counts[1] > counts[2] > 0
    tab.get_by_role("link", name="Do not narrow by").last.click()
    assert count(tab) == counts[1]


def test_a_mistyped_isbn_is_named(store, tab):
    tab.goto("/?q=978-1-916999-30-4")
    assert tab.get_by_text("No such ISBN").is_visible()


def test_a_profile_is_not_made_twice_and_its_name_may_be_long(store, tab):
    for name, answer in (("Mary  Ann", "There is a profile 'Mary Ann'"), ("я" * 35, "я" * 35)):
        tab.goto("/profiles")
        tab.get_by_label("Name", exact=True).fill(name)
        press(tab, "Make profile")
        assert answer in tab.locator("main").inner_text()
    assert load_profile(store, "Mary Ann").profession == "cook"
