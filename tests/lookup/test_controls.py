"""`found`, `not_found` and `mismatch` are claims, and each rests on an experiment."""

from collections import Counter
from html import escape

import pytest

from tests.lookup.offline import HOME, look_up
from tests.serving import Reply, redirect
from tests.shops import Shop, book, by_isbn, isbn, isbns, table_design, write_samples

ERROR = "<title>Oops</title><h1>Database error</h1><p>Please try again later.</p>"


def breaking(shop, is_down, page=ERROR):
    """The shop, with an error page of status 200 for the requests whose number `is_down`."""
    asked_so_far = []

    def answer(asked):
        asked_so_far.append(asked)
        return page if is_down(len(asked_so_far)) else shop(asked)

    return answer


def speechless(shop):
    """A shop whose notice of no results is in no language that we know."""
    return lambda asked: (page := shop(asked)) and page.replace("No results for", "Hakuna kitu:")


@pytest.mark.parametrize("in_frame", [False, True])
@pytest.mark.parametrize("start", [31, 32, 70])
def test_an_error_page_from_midway_fails_the_rest(tmp_path, start, in_frame):
    shop = Shop(size=60)
    page = shop.framed("Oops", "<p>Database error</p>") if in_frame else ERROR
    result = look_up(tmp_path, breaking(shop, lambda n: n >= start, page), isbns(range(60)))
    counts = Counter(result.outcomes)
    assert counts.keys() == {"found", "failed"}
    assert counts["found"] == len(result.items) >= 10
    assert all(row["detail"] for row in result.ledger)


@pytest.mark.parametrize("outage", [range(1, 1), range(3, 5), range(30, 36), range(70, 73)])
@pytest.mark.parametrize("wording", [lambda shop: shop, speechless])
def test_a_passing_outage_makes_no_false_claim(tmp_path, outage, wording):
    numbers = [number if number % 4 else number + 500 for number in range(1, 61)]
    site = breaking(wording(Shop(size=61)), outage.__contains__)
    result = look_up(tmp_path, site, isbns(numbers))
    for number, outcome in zip(numbers, result.outcomes, strict=True):
        assert outcome in ("failed", "found" if number < 500 else "not_found")
    assert result.outcomes.count("failed") <= len(outage)


def test_a_shop_that_is_down_on_the_second_run_keeps_its_records(tmp_path):
    look_up(tmp_path, Shop(), isbns(range(40)))
    result = look_up(tmp_path, lambda asked: "<h1>Down for maintenance</h1>", isbns(range(40)))
    assert set(result.outcomes) == {"failed"}
    assert "Down for maintenance" in result.details[isbn(39)]
    assert result.job.sites["shop.test"].lost_stored_records
    assert by_isbn(look_up(tmp_path, Shop(), isbns(range(40))).items) == Shop().books


def test_a_list_with_no_stocked_book_is_proven_by_one_of_the_shops_own(tmp_path):
    result = look_up(tmp_path, Shop(), isbns([500, 501, 502]))
    assert (result.outcomes, result.items) == (["not_found"] * 3, [])
    assert result.details[isbn(500)] == f"the search for {isbn(500)} gave no result"


def test_with_no_positive_control_a_miss_is_no_claim(tmp_path):
    shop = Shop()
    shop.matching = lambda query: []
    result = look_up(tmp_path, shop, isbns([1, 2]), CATALOGUE_SOURCES=[])
    assert result.outcomes == ["failed"] * 2
    assert "may not work" in result.details[isbn(1)]


def test_a_page_that_repeats_the_key_like_a_record_is_no_find(tmp_path):
    shop = Shop()
    results = shop.results

    def echoing(query, number=1):
        if shop.matching(query):
            return results(query, number)
        echo = book(0) | {"title": "Katalogi", "isbn13": escape(query), "author": "Mada"}
        return shop.framed("Katalogi", table_design(echo))

    shop.results = echoing
    result = look_up(tmp_path, shop, isbns([500, 1, 501, 2, 502]))
    assert result.outcomes == ["not_found", "found"] * 2 + ["not_found"]


def test_an_address_that_has_every_key_is_not_trusted(tmp_path):
    shop = Shop(isbn_in_url=True)

    def answer(asked):
        made_up = table_design(book(0) | {"isbn13": asked.path.removeprefix("/book/")})
        return shop(asked) or shop.framed("A book", made_up)

    result = look_up(tmp_path, answer, isbns([*range(20), 500]))
    assert result.outcomes == ["found"] * 20 + ["not_found"]


@pytest.mark.parametrize("share_absent", [0, 0.3, 1])
@pytest.mark.parametrize("isbn_in_url", [False, True])
def test_controls_add_at_most_a_twentieth(tmp_path, share_absent, isbn_in_url):
    numbers = [n + 500 * (n % 10 >= 10 - 10 * share_absent) for n in range(200)]
    result = look_up(tmp_path, Shop(size=200, isbn_in_url=isbn_in_url), isbns(numbers))
    assert result.outcomes == ["found" if number < 500 else "not_found" for number in numbers]
    # Each listed key's own requests, once each, are the work. The rest is discovery and control.
    own = {isbn(number) for number in numbers} | {isbn(n)[::-1][1:8] for n in numbers if n < 500}
    work = {one.target for one in result.asked if one.target.split("=")[-1].split("/")[-1] in own}
    discovery = 1 + 6 * (share_absent == 1)  # the home page, and two keys in three spellings
    assert len(result.asked) - len(work) - discovery <= 0.05 * len(work)


def test_a_suggestion_in_the_place_of_the_usual_hit_is_verified_and_rejected(tmp_path):
    shop = Shop(size=60)
    matching = shop.matching
    # The wanted book comes second, or not at all.
    shop.matching = lambda query: [book(3)] * (query in (isbn(40), isbn(500))) + matching(query)
    result = look_up(tmp_path, shop, isbns([*range(45), 500]))
    assert result.outcomes == ["found"] * 45 + ["mismatch"]
    assert by_isbn(result.items) == shop.books[:45]
    assert len(result.asked) <= 2 * 46 + 12


def test_searches_whose_query_is_kept_in_the_session_do_not_overlap(tmp_path):
    shop, session = Shop(), {}

    def answer(asked):
        if asked.path == "/search":
            session["query"] = asked.fields()["q"]
            return redirect("/last-search")
        return shop.results(session["query"]) if asked.path == "/last-search" else shop(asked)

    result = look_up(tmp_path, answer, isbns([*range(12), 500]))
    assert result.outcomes == ["found"] * 12 + ["not_found"]
    assert sum(asked.path == "/search" for asked in result.asked) <= 13 + 2


def test_a_mismatch_names_the_page_that_it_rejected(tmp_path):
    shop = Shop()
    matching = shop.matching
    shop.matching = lambda query: [book(3)] if query == isbn(500) else matching(query)
    result = look_up(tmp_path, shop, isbns([0, 500, 1]))
    assert result.outcomes == ["found", "mismatch", "found"]
    assert result.details[isbn(500)].endswith(HOME + shop.path_of(book(3)))


def test_a_result_that_opens_as_an_error_page_is_no_mismatch(tmp_path):
    shop = Shop()
    broken = shop.path_of(book(3))
    result = look_up(tmp_path, lambda a: ERROR if a.path == broken else shop(a), isbns(range(6)))
    assert result.outcomes == ["found"] * 3 + ["failed"] + ["found"] * 2
    assert f'"Database error" at {HOME}{broken}' in result.details[isbn(3)]


def test_an_interrupted_key_and_an_unproven_miss_stay_open(tmp_path):
    keys = isbns([0, 1, *range(500, 520)])
    stopped = look_up(tmp_path, Shop(), keys, stop_after=12)
    assert set(stopped.outcomes) <= {"waiting", "pending"}
    assert look_up(tmp_path, Shop(), keys).outcomes == ["found"] * 2 + ["not_found"] * 20


def test_the_form_that_finds_the_keys_wins_over_one_that_finds_titles(tmp_path):
    shop, quick = Shop(), Shop(search_path="/quick", spelling="none")

    def answer(asked):
        if asked.path == "/":
            return f'<title>Home</title>{quick.form()}<a href="/advanced">Advanced search</a>'
        if asked.path == "/advanced":
            return f"<title>Advanced search</title>{shop.form()}"
        return shop(asked) or quick(asked)

    rows = [{"isbn": isbn(n), "title": book(n)["title"] * (n < 2)} for n in range(8)]
    result = look_up(tmp_path, answer, tmp_path / write_samples(tmp_path, rows))
    assert by_isbn(result.items) == shop.books[:8]


def test_where_only_titles_are_found_a_bare_isbn_is_not_called_absent(tmp_path):
    rows = [{"isbn": isbn(n), "title": book(n)["title"] * (n < 7)} for n in range(8)]
    path = tmp_path / write_samples(tmp_path, rows)
    result = look_up(tmp_path, Shop(spelling="none"), path, CATALOGUE_SOURCES=[])
    assert result.outcomes == ["found"] * 7 + ["failed"]
    assert "by its title, but none by" in result.details[isbn(7)]


def test_what_a_search_for_titles_misses_is_sought_among_all_that_an_empty_search_lists(tmp_path):
    shop = Shop(size=12, spelling="none")
    titles = {1: book(1)["title"], 2: "A Title That The Shop Spells Otherwise", 7: "", 500: "Lost"}
    rows = [{"isbn": isbn(number), "title": title} for number, title in titles.items()]
    result = look_up(tmp_path, shop, tmp_path / write_samples(tmp_path, rows))
    assert result.outcomes == ["found"] * 3 + ["not_found"]
    assert "the whole catalogue was seen" in result.details[isbn(500)]


@pytest.mark.parametrize("can_answer", [True, False])
def test_a_question_about_cookies_gets_the_least_consent(tmp_path, can_answer):
    shop, chosen = Shop(), []
    buttons = "".join(
        f'<button name="choice" value="{value}">{words}</button>'
        for value, words in (("all", "Accept all"), ("least", "Only necessary cookies"))
    )
    form = f'<form method="post" action="/consent">{buttons}</form>'
    question = f"<title>Cookies</title><h1>We use cookies</h1>{form}"

    def answer(asked):
        if asked.path == "/consent" and asked.method == "POST":
            chosen.extend([asked.fields()["choice"]] * can_answer)
            return Reply("Thank you")
        if asked.path == "/consent":
            return question
        return shop(asked) if chosen or asked.path == "/" else redirect("/consent")

    result = look_up(tmp_path, answer, isbns(range(6)))
    assert result.outcomes == ["found" if can_answer else "blocked"] * 6
    assert set(chosen) <= {"least"}
