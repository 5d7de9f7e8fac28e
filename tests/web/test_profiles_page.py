"""The forms of profiles and bookmarks, and the section that they are in."""

import pytest

from crawler.search.queries.profiles import (
    change_profile,
    delete_profile,
    load_profile,
    profile_names,
)
from crawler.store.database import Store
from tests.search.library import save_page
from tests.web.conftest import visiting
from tests.web.reading import notice, page, submit, texts


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        change_profile(store, "vera", profession="cook")
        for number in range(24):
            save_page(store, f"Loaf {number}", f"Yeast and yeast, number{number}")
        save_page(store, "Rye", "Yeast with caraway, molasses, fennel and coriander in a rye dough")
        store.flush()
        yield store


@pytest.fixture
def client(store, tmp_path):
    with visiting(tmp_path) as client:
        yield client


@pytest.mark.parametrize(
    ("path", "tab"),
    [
        ("/?q=rye", "Search"),
        ("/search", "Search"),
        ("/profiles", "Profiles"),
        ("/bookmarks", "Bookmarks"),
    ],
)
def test_profiles_and_bookmarks_are_under_search(client, path, tab):
    found = page(client, path)
    assert not {"Profiles", "Bookmarks"} & set(texts(found, "header nav a"))
    assert texts(found, "nav [aria-current=page]") == ["Search", tab]


def test_an_edited_profession_is_saved_with_a_like_and_an_old_tab_keeps_it(client, store):
    old_tab = page(client, "/profiles")
    submit(client, page(client, "/profiles"), "Add", profession="baker", like="rye")
    submit(client, old_tab, "Add", like="oats")
    profile = load_profile(store, "vera")
    assert (profile.profession, profile.likes) == ("baker", ("rye", "oats"))


@pytest.mark.parametrize(
    ("path", "button"),
    [
        *(("/search?q=yeast&as=vera", button) for button in ("Hide", "Like")),
        *(("/profiles", button) for button in ("Save", "Delete vera")),
    ],
)
def test_an_old_tab_does_not_make_a_deleted_profile_again(client, store, path, button):
    old_tab = page(client, path)
    delete_profile(store, "vera")
    assert "'vera' has been deleted" in notice(submit(client, old_tab, button))
    assert profile_names(store) == []


def test_a_search_with_an_unknown_profile_says_so(client):
    found = page(client, "/search?q=rye&as=nobody")
    assert "There is no profile 'nobody'" in texts(found, ".remark")[0]
    assert texts(found, ".results h2") == ["Rye"]


@pytest.mark.parametrize(
    ("path", "button", "typed", "cause"),
    [
        ("/profiles", "Make profile", {"name": "Vera", "profession": "<b>"}, "'vera' already"),
        ("/profiles", "Make profile", {"name": " ", "profession": "vet"}, "needs a name"),
        ("/profiles", "Add", {"like": "x" * 3000, "profession": "vet"}, "at most 2,000"),
        ("/bookmarks", "Add bookmark", {"add": "ftp://a.test/"}, "not a web address"),
    ],
)
def test_a_refused_form_comes_back_with_the_cause_and_what_was_typed(
    client, store, path, button, typed, cause
):
    found = submit(client, page(client, path), button, 400, **typed)
    assert cause in texts(found, "#problem")[0]
    form = found.xpath("//form[.//button=$text]", text=button)[0]
    assert {name: form.css(f"[name={name}]").attrib["value"] for name in typed} == typed
    assert load_profile(store, "vera").profession == "cook"


def test_liking_a_result_on_a_later_page_says_where_it_went(client):
    before = page(client, "/search?q=yeast&as=vera&page=2")
    title = texts(before, ".results h2")[0]
    after = submit(client, before, "Like")
    assert title not in texts(after, ".results h2")
    assert notice(after) == "Liked. It is now result 1. Go to page 1"
    path, anchor = after.css(".notice a::attr(href)").get().split("#")
    first = page(client, path).css(".results li")[0]
    assert (texts(first, "h2"), texts(first, f"#{anchor}")) == ([title], ["Liked"])
    assert texts(page(client, "/profiles"), ".chip.like a") == [title]
