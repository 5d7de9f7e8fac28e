import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crawler.search import index
from crawler.search.snippets import LENGTH, Highlighter
from crawler.search.terms import query_words
from tests.search.library import answer, save_page, save_record, titles, url_of

ISBN = "9781916999305"


def marked(query, text):
    return [piece for piece, is_word in Highlighter(query_words(query)).pieces(text) if is_word]


def test_a_title_outranks_a_mention(store):
    assert sorted(titles(store, "mercury")[:2]) == ["Mercury (element)", "Mercury (planet)"]
    assert sorted(titles(store, "mercury")[2:]) == ["Amalgams", "Transits"]


def test_all_words_are_needed_unless_nothing_has_them_all(store):
    assert not answer(store, "yeast oven").is_partial
    assert titles(store, "comet orbit") == ["Comets"]
    assert answer(store, "the yeast tide").is_partial
    assert sorted(titles(store, "the yeast tide")) == ["Baking", "Sailing"]


@pytest.mark.parametrize(
    ("text", "query", "shown"),
    [
        ("Three galaxies collide.", "GALAXY", ["galaxies"]),
        ("Le Café Müller", "cafe muller", ["Café", "Müller"]),
        ("Łucja of Tromsø", "lucja tromso", ["Łucja", "Tromsø"]),
        ("Lucja reads Aesop", "Łucja Æsop", ["Lucja", "Aesop"]),
        (
            "Æsop, Œdipe, Þór, Straße",
            "aesop oedipe thor strasse",
            ["Æsop", "Œdipe", "Þór", "Straße"],
        ),
        ("A plain cafe", "café", ["cafe"]),
        ("Много новых книг", "книга", ["книг"]),
        ("水星是太阳系的八大行星之一", "行星", ["行星"]),
        ("水星是太阳系的八大行星之一", "太阳系行星", ["太阳系", "行星"]),
        ("我的猫很小", "猫", ["猫"]),
        ("東京都立図書館でカメラを借りた", "図書館 カメラ", ["図書館", "カメラ"]),
        ("수성은 태양계의 행성이다", "태양계", ["태양계"]),
        ("新しいiPhoneを買う", "iphone", ["iPhone"]),
        ("ดาวพุธเป็นดาวเคราะห์", "ดาวพุธ", ["ดาวพุธ"]),
    ],
)
def test_words_are_found_and_marked_in_any_form_and_script(store, text, query, shown):
    save_page(store, "Wanted", text)
    save_page(store, "Other", "星行 系太 館図 행태")
    assert titles(store, query) == ["Wanted"]
    assert marked(query, text) == shown


def test_only_whole_words_are_marked():
    assert marked("art", "Smart artists start on art, or the arts.") == ["art", "arts"]


@pytest.mark.parametrize(
    "query",
    [ISBN, "978-1-916999-30-5", "1916999301", "ISBN 1-916999-30-1", "978 1 916999 30 5 salt"],
)
def test_an_isbn_in_any_spelling_finds_its_book_and_pages_about_it(store, query):
    save_record(store, "a.test", ISBN, title="The Salt Cartographer", isbn13=ISBN)
    save_record(store, "a.test", "9781739874001", title="Another", isbn13="9781739874001")
    save_page(store, "Review", "On salt and maps (ISBN 1-916999-30-1).")
    assert sorted(titles(store, query)) == ["Review", "The Salt Cartographer"]


@pytest.mark.parametrize(
    "query",
    ['"yeast', "title:yeast", "yeast AND (", "-yeast", "yeast*~2^", "[yeast TO", "\\yeast\0\udcff"],
)
def test_query_syntax_is_plain_text(store, query):
    assert titles(store, query)[0] == "Baking"


@pytest.mark.parametrize("query", ["", " ", "*", "()", "zzz", "x" * 100_000, "the zzz"])
def test_a_query_may_match_nothing(store, query):
    assert titles(store, query) == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text())
def test_any_text_is_a_safe_query(store, text):
    assert "Baking" in titles(store, f"yeast {text}")


@given(st.text(max_size=600), st.text(max_size=10))
def test_marking_keeps_the_text_and_a_snippet_is_short(text, query):
    highlighter = Highlighter(query_words(query))
    assert "".join(piece for piece, _ in highlighter.pieces(text)) == text
    assert len(highlighter.snippet(text)) <= LENGTH + 4


def test_the_snippet_is_the_passage_with_most_of_the_words():
    filler = "Nothing of note happens here. " * 30
    text = f"A comet. {filler}Then the comet lost its tail. {filler}"
    assert (
        Highlighter(["comet", "tail"]).snippet(text).startswith("… Then the comet lost its tail.")
    )


def test_duplicates_are_folded_under_the_original(store):
    save_page(store, "Quince", "How to grow a quince from its seed in a cold garden.")
    save_page(store, "Quince quince", "Grow a quince.", duplicate_of=url_of("Quince"))
    save_page(store, "Mirror", "How to grow a quince from its seed in a cold garden.")
    [result] = answer(store, "quince").results
    assert result.entry.title == "Quince"
    assert sorted(result.also_at) == [url_of("Mirror"), url_of("Quince quince")]


def test_many_copies_do_not_crowd_out_other_results(store):
    for number in range(400):
        save_page(store, f"Copy {number}", "Quince, quince.")
    save_page(store, "Orchards", "An orchard may have a pear, a plum and a quince in it.")
    assert titles(store, "quince")[1:] == ["Orchards"]


def test_pages_without_text_are_not_copies_of_each_other(store):
    save_page(store, "Gallery one", "")
    save_page(store, "Gallery two", "")
    assert len(titles(store, "gallery")) == 2


def test_a_book_in_two_shops_is_one_result_and_other_records_are_not(store):
    for site in ("a.test", "b.test"):
        save_record(store, site, ISBN, title="Tides", authors=["Elin Moreau"], price=7.5)
        save_record(store, site, "x1", subject="by-model", model="X1", maker="Moreau")
    found = {
        (one.entry.title, one.snippet, len(one.also_at)) for one in answer(store, "moreau").results
    }
    assert found == {("Tides", "Elin Moreau · 7.50", 1), ("X1", "Moreau", 0)}
    assert len(titles(store, "moreau")) == 3


def test_variants_on_one_page_are_results_of_their_own(store):
    for key, form in ((ISBN, "hardback"), ("9781739874001", "paperback")):
        save_record(store, "a.test", key, title=f"Quince {form}", url="http://a.test/quince")
    save_record(store, "b.test", ISBN, subject="products", title="Quince hardback")
    assert sorted(titles(store, "quince")) == ["Quince hardback", "Quince paperback"]


def test_a_large_count_is_an_estimate_and_says_so(store, monkeypatch):
    monkeypatch.setattr(index, "_COUNTED_EXACTLY", 100)
    for number in range(600):
        save_page(store, f"Copy {number}", f"Quince {number // 2}")
    assert answer(store, "quince").count == (300, False)


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Signal & Silence", "Signal and Silence"),
        ("Signal and Silence", "Signal & Silence"),
        ("Cold Type", "The Cold Type"),
        ("Cold Type", "the cold type moreau"),
        ("Krieg & Frieden", "Krieg und Frieden"),
    ],
)
def test_a_title_is_found_with_or_without_its_small_words(store, title, query):
    save_record(store, "a.test", ISBN, title=title, authors=["Elin Moreau"])
    save_page(store, "Notes", f"These are some notes that happen to have all of {query} in them.")
    assert titles(store, query) == [title, "Notes"]
    assert not answer(store, query).is_partial


@pytest.mark.parametrize(
    "query",
    ["978-1-916999-30-4", "978-1-91699-30-5", "ISBN 978 1 916999 30 4", "1-916999-30-X"],
)
def test_a_mistyped_isbn_finds_nothing_and_says_why(store, query):
    save_page(store, "List", "ISBN 978-1-916999-30-5, 4 left, 1 x sold, 91699 wanted")
    found = answer(store, query)
    assert found.results == []
    assert found.isbn_notice.startswith("No such ISBN: ")


def test_a_telephone_number_is_no_mistyped_isbn(store):
    save_page(store, "Contact", "Ring 202-555-0143.")
    assert titles(store, "202-555-0143") == ["Contact"]
    assert answer(store, ISBN).isbn_notice == "No such ISBN is stored."


@pytest.mark.parametrize("query", ["the", "mercury yeast comet"])
def test_every_concept_that_is_offered_narrows(store, query):
    def narrow(chosen):
        found = answer(store, query, narrowed_by=chosen)
        for concept in found.concepts if len(chosen) < 2 else ():
            assert 0 < narrow([*chosen, concept.text]) < found.count.number
        assert chosen or found.concepts
        return found.count.number

    narrow([])
