import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.duplicates.fingerprint import shingle_words, shingles_of
from crawler.duplicates.methods import OwnContent, WholePage, jaccard, method_named
from crawler.duplicates.queries import Originals
from crawler.errors import InputError
from crawler.store.database import Store
from tests.duplicates.pages import html, links, page, prose

STORY = f"<p>{prose('story', 200)}</p>"
ELSEWHERE = {"url": "http://mirror.test/b", "template": "mirror", "box": "post"}
CHINESE = "".join(chr(0x4E00 + number * 7) for number in range(300))


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        yield store


def matches(store, pages, method=None, records=None):
    method = method or OwnContent()
    index = Originals(store, 1, method)
    probes = map(method.probe, pages, records or [""] * len(pages))
    return [index.match_or_add(str(i), str(i), probe) for i, probe in enumerate(probes)]


def product(code):
    return f'<script type="application/ld+json">{{"@type": "Product", "sku": "{code}"}}</script>'


COPIES = {
    "exact": (page("Tides", STORY), page("Tides", STORY)),
    "short": (page("Hi", "<p>Low tide.</p>"), page("Hi", "<p>Low tide.</p>")),
    "reframed": (page("Tides", STORY), page("Tides", STORY, **ELSEWHERE)),
    "new headline": (page("Tides", STORY), page("The sea", STORY, **ELSEWHERE)),
    "edited": (page("Tides", STORY), page("Tides", STORY + f"<p>{prose('more', 20)}</p>")),
    "print view": (page("Tides", STORY), Page("http://news.test/p", f"<h1>Tides</h1>{STORY}")),
    "same product": (
        page("Mug", STORY + "<p>£4</p>"),
        page("Mug", STORY + "<p>£4</p>", template="x"),
    ),
    "unspaced": (page("潮", f"<p>{CHINESE}</p>"), page("潮", f"<p>{CHINESE[9:]}</p>", **ELSEWHERE)),
}

DIFFERENT = {
    "template only": (page("News", STORY), page("News", f"<p>{prose('other')}</p>")),
    "titles": (page("Volume 1", STORY), page("Volume 2", STORY)),
    "isbns": (page("Book", f"{STORY}9780804429573"), page("Book", f"{STORY}9791090636071")),
    "codes": (page("Mug", STORY, head=product("A")), page("Mug", STORY, head=product("B"))),
    "prices": (page("Mug", STORY + "<p>£4</p>"), page("Mug", STORY + "<p>£5</p>")),
    "colours": (page("Mug", STORY + "<p>£4<p>Red"), page("Mug", STORY + "<p>£4<p>Blue")),
    "details": (page("Staff", STORY + "<p>Name: Ann"), page("Staff", STORY + "<p>Name: Bo")),
    "two shops": (page("Mug", STORY + "<p>£4"), page("Mug", STORY + "<p>£4", **ELSEWHERE)),
    "blurb and product": (page("Mug", STORY), page("Mug", STORY + "<p>£4", **ELSEWHERE)),
    "lesser headings": (page("Shop", "<h2>Mug</h2>" + STORY), page("Shop", "<h2>Jug</h2>" + STORY)),
    "list pages": tuple(
        page("Mugs", STORY + "".join(f"<p><a href=/{i}>Mug {i}</a>" for i in range(at, at + 9)))
        for at in (0, 9)
    ),
    "empty": (Page("http://a.test/1", "<img src=1>"), Page("http://a.test/2", "<img src=2>")),
}


@pytest.mark.parametrize("pages", COPIES.values(), ids=COPIES)
def test_copies_are_found(store, pages):
    first, second = matches(store, pages)
    assert first is None
    assert second.name == "0"


@pytest.mark.parametrize("pages", DIFFERENT.values(), ids=DIFFERENT)
def test_different_things_are_kept(store, pages):
    assert matches(store, pages) == [None, None]


def test_a_copy_is_found_among_many_nearly_identical_pages(store):
    books = [page("Book", f"{STORY}<p>£4<p>SKU: B{number}") for number in range(40)]
    *originals, copy = matches(store, [*books, books[33]])
    assert originals == [None] * 40
    assert copy == ("33", 1)


@pytest.mark.parametrize("method", [OwnContent(), WholePage()])
def test_a_wrappers_records_repeat_only_with_equal_values_on_one_site(store, method):
    here, there = page("Mug", STORY), page("Mug", STORY, url="http://other.test/")
    found = matches(store, [here, here, there, here], method, ["1", "2", "1", "1"])
    assert found == [None, None, None, ("0", 1)]


@pytest.mark.parametrize(
    ("code", "record", "match"),
    [("SKU: 17", "1", ("0", 1)), ("", "1", None), ("SKU: 17", "", None)],
)
def test_one_record_with_one_code_is_one_item_whatever_surrounds_it(store, code, record, match):
    pages = [page("Mug", f"<p>{code}</p><p>{prose(seed)}</p>") for seed in ("blurb", "form")]
    assert matches(store, pages, records=[record, record]) == [None, match]


@pytest.mark.parametrize(("threshold", "is_found"), [(0.3, True), (0.9, True), (0.92, False)])
def test_the_threshold_applies_to_the_exact_similarity(store, threshold, is_found):
    match = matches(store, COPIES["edited"], OwnContent(threshold))[1]
    assert match == (("0", pytest.approx(197 / 217)) if is_found else None)


def test_the_papers_rule_misses_a_reframed_copy_and_merges_two_volumes(store):
    pages = [*COPIES["reframed"], page("Volume 2", STORY)]
    assert [match and match.name for match in matches(store, pages, WholePage())] == [
        None,
        None,
        "0",
    ]


def test_a_page_is_no_duplicate_of_itself_or_of_another_runs(store):
    method = OwnContent()
    probe = method.probe(page("Tides", STORY + links("/")))
    assert Originals(store, 1, method).match_or_add("a", "a", probe) is None
    assert Originals(store, 1, method).match_or_add("a", "a", probe) is None
    assert Originals(store, 2, method).match_or_add("b", "b", probe) is None
    assert Originals(store, 1, method).match_or_add("b", "b", probe) == ("a", 1)


@pytest.mark.parametrize("threshold", ["0", "90", "nan", "high", -1])
def test_a_bad_threshold_is_refused(threshold):
    with pytest.raises(InputError, match="above 0 and at most 1"):
        method_named("default", threshold)


@given(st.text(), st.text())
def test_any_text_gives_a_probe_that_survives_a_pipe(title, content):
    probe = OwnContent().probe(Page("http://a.test/", html(title, content)))
    copy = pickle.loads(pickle.dumps(probe))
    assert copy == probe
    assert OwnContent().similarity(copy.fingerprint, probe.fingerprint) == 1


def test_case_and_punctuation_do_not_count():
    one, other = "“It\u2019s low,” she said at the shore.", "it's LOW she said - at the shore"
    assert jaccard(*(set(shingles_of(shingle_words(text))) for text in (one, other))) == 1
