import pytest

from crawler.errors import InputError
from crawler.search.profiles import Profile
from crawler.search.queries.profiles import (
    change_profile,
    check_new,
    delete_profile,
    load_profile,
    profile_names,
)
from crawler.search.ranking import marks_of
from crawler.search.snippets import concepts_of
from crawler.store.listings import Listings
from tests.search.library import TEXTS, answer, save_page, save_pages, save_record, titles, url_of
from tests.shops import isbn

PLANET, ELEMENT = "Mercury (planet)", "Mercury (element)"


@pytest.mark.parametrize(
    ("first", "other", "about"),
    [
        (PLANET, ELEMENT, {"profession": "astronomer"}),
        (ELEMENT, PLANET, {"profession": "chemist"}),
        (PLANET, ELEMENT, {"likes": ("comets",)}),
        (ELEMENT, PLANET, {"likes": (url_of("Laboratories"),)}),
        (PLANET, ELEMENT, {"dislikes": ("laboratories",)}),
        (ELEMENT, PLANET, {"dislikes": (url_of("Observatories"),)}),
    ],
)
def test_a_profile_puts_its_meaning_first_and_keeps_the_other(store, first, other, about):
    found = titles(store, "mercury", Profile("p", **about))
    assert found[0] == first
    assert other in found


def test_a_profession_means_what_the_crawled_text_says(store):
    for first, teacher in ((PLANET, "Observatories"), (ELEMENT, "Laboratories")):
        save_page(store, "Trades", f"A glimmerer works thus. {TEXTS[teacher]}")
        assert titles(store, "mercury", Profile("p", "glimmerer"))[0] == first


def test_dislikes_close_to_the_profession_do_not_undo_it(store):
    save_page(store, "Omens", "Astrology and a horoscope read a planet, its orbit and the sun.")
    profile = Profile("p", "astronomer", dislikes=("astrology", "horoscope", "omens"))
    assert titles(store, "mercury", profile)[0] == PLANET


def test_interests_that_nothing_matches_change_nothing(store):
    profile = Profile("p", "zookeeper", ("http://nowhere.test/",), ("???",))
    assert answer(store, "mercury", profile).results == answer(store, "mercury").results


def test_a_hidden_result_goes_with_its_copies(store):
    save_page(store, "Mirror", TEXTS[PLANET])
    found = answer(store, "mercury", Profile("p", dislikes=(url_of(PLANET) + "#top",)))
    assert [result.entry.title for result in found.results] == [ELEMENT, "Amalgams", "Transits"]
    assert (found.count.number, found.hidden) == (3, 1)


@pytest.mark.parametrize("change", ["dropped", "moved"])
def test_a_mark_follows_a_book_that_leaves_its_address(store, change):
    book = {"title": "Ferries", "gtin": isbn(0)}
    for site, key in (("a.test", isbn(0)), ("b.test", "sku1"), ("c.test", "title:ferries")):
        save_record(store, site, key, **book)
    marked = f"http://a.test/item/{isbn(0)}"
    assert [len(result.also_at) for result in answer(store, "ferries").results] == [2]
    if change == "dropped":
        listings = Listings(store, "a.test", "products")
        listings.mark_gone(listings.with_keys([isbn(0)])[isbn(0)].id, 2e9)
    else:
        save_record(store, "a.test", isbn(0), **book, url="http://a.test/new/ferries")
    [result] = answer(store, "ferries").results
    assert marked not in (result.entry.url, *result.also_at)
    assert marks_of([result], ["http://a.test/other", marked]) == [marked]
    assert titles(store, "ferries", Profile("p", dislikes=(marked,))) == []


def test_hiding_a_page_hides_each_of_its_variants(store):
    for size in ("Small", "Large"):
        save_record(store, "a.test", size, title="Ferry", variant=size, url="http://a.test/ferry")
    assert sorted(titles(store, "ferry")) == ["Ferry, Large", "Ferry, Small"]
    assert titles(store, "ferry", Profile("p", dislikes=("http://a.test/ferry",))) == []


def test_a_longer_list_begins_like_a_shorter_one(store):
    texts = list(TEXTS.values())
    save_pages(store, {f"Note {n}": f"Mercury {'again ' * n}. {texts[n % 8]}" for n in range(130)})
    profile = Profile("p", "astronomer", dislikes=("chemist",))
    long = titles(store, "mercury", profile, limit=200)
    assert len(long) == 134
    assert titles(store, "mercury", profile, limit=20) == long[:20]


def test_support_is_the_share_of_snippets_times_the_words():
    texts = ["river"] * 4 + ["loan"] * 3 + ["blood donors", "the blood donor"] + ["bank"] * 91
    concepts = concepts_of([(text, "en") for text in texts], ["banks"])
    assert {len(one.stems): one.support for one in concepts} == {1: 0.04, 2: 0.04}
    assert [one.text for one in concepts] == ["blood donors", "river"]


def test_the_last_word_on_an_interest_counts(store):
    change_profile(store, "ada", profession="chemist", like=["acids, salts", "http://a.test/x,y"])
    change_profile(store, "ada", dislike=["acids"], forget=["salts"])
    assert load_profile(store, "ada") == Profile(
        "ada", "chemist", ("http://a.test/x,y",), ("acids",)
    )
    delete_profile(store, "ada")
    assert change_profile(store, "ada") == Profile("ada")


@pytest.mark.parametrize(("name", "like"), [(" \0", "x"), ("n" * 61, "x"), ("ada", "字" * 1000)])
def test_a_profile_past_the_limits_is_refused_whole(store, name, like):
    with pytest.raises(InputError):
        change_profile(store, name, like=["fine", like])
    assert profile_names(store) == []


@pytest.mark.parametrize("again", ["Zoë  Ann", " zoë\u00a0ann", "Zoe\u0308 Ann"])
def test_a_name_that_looks_the_same_is_not_new(store, again):
    change_profile(store, "Zoë Ann")
    with pytest.raises(InputError, match="There is a profile 'Zoë Ann' already"):
        check_new(store, again)


def test_a_name_is_measured_in_letters_however_they_are_typed(store):
    change_profile(store, "и\u0306" * 60, profession="химик")
    assert load_profile(store, "й" * 60).profession == "химик"


@pytest.mark.parametrize("hidden_at", ["a.test/item/{}", "b.test/item/{}", "b.test/print"])
def test_a_hidden_book_goes_from_every_shop_with_its_pages(store, hidden_at):
    isbn = "9781916999305"
    for site in ("a.test", "b.test"):
        save_page(store, "Tides | Shop", f"Tides, at {site}", url=f"http://{site}/item/{isbn}")
    save_page(store, "Print", "Tides, at b.test", url="http://b.test/print")
    assert answer(store, "tides shop").count.number == 2
    for site in ("a.test", "b.test"):
        save_record(store, site, isbn, title="Tides")
    assert titles(store, "tides") == ["Tides", "Sailing"]
    assert answer(store, "tides shop").count.number == 1  # Only the pages have both words.
    found = answer(store, "tides", Profile("p", dislikes=(f"http://{hidden_at.format(isbn)}",)))
    assert [result.entry.title for result in found.results] == ["Sailing"]
    assert (found.count.number, found.hidden) == (1, 1)
