from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.text.keys import as_key, mentions
from tests.serving import Reply
from tests.shops import Shop, book, outcomes, write_samples

MODELS = ["EX-S8BK", "EX-S8", "DMC-FZ35", "SX20 IS", "D3000", "Зенит-122", "K-7", "TL34HD", "W190"]
CAMERAS = [
    {"model": model, "maker": ["Casio", "Lumen", "Orion"][n % 3], "megapixels": str(8 + n)}
    for n, model in enumerate(MODELS)
]


def camera_shop(asked):
    """In windows-1251, and its search finds every model that contains the query."""
    content = "<h1>Cameras</h1>"
    if asked.path == "/find":
        query = asked.fields("cp1251")["words"]
        found = [n for n, one in enumerate(CAMERAS) if as_key(query) in as_key(one["model"])]
        links = "".join(
            f'<li><a href="/c/{n}">{CAMERAS[n]["maker"]} camera</a></li>' for n in found
        )
        listing = f'<ul class="results">{links}</ul>' if found else "<p>Nothing found.</p>"
        content = f"<h1>Search results for {escape(query)}</h1>{listing}"
    elif asked.path.startswith("/c/"):
        one = CAMERAS[int(asked.path[3:])]
        content = (
            f"<h1>{one['maker']} {one['model']} digital camera</h1><dl><dt>Model</dt>"
            f"<dd>{one['model']}</dd><dt>Brand</dt><dd>{one['maker']}</dd>"
            f"<dt>Sensor</dt><dd>{one['megapixels']} MP</dd></dl>"
        )
    form = '<form action="/find"><input type="search" name="words"></form>'
    html = f"<title>Cameras</title><header>{form}</header><main>{content}</main>"
    return Reply(html.encode("cp1251"), headers={"Content-Type": "text/html; charset=windows-1251"})


def test_the_key_must_equal_the_query(wrapsmith, serve):
    samples = write_samples(wrapsmith.folder, [CAMERAS[n] for n in (2, 3, 4, 7)])
    queries = "ex s8,EX-S8,Зенит-122,W19,Leica,D3000"
    result = wrapsmith.crawl(
        "lookup", queries=queries, site=serve(camera_shop).url, samples=samples
    )
    read = [{name: item[name] for name in CAMERAS[0]} for item in result.items]
    assert sorted(read, key=CAMERAS.index) == [CAMERAS[n] for n in (1, 4, 5)]
    assert list(outcomes(wrapsmith).values()) == [*["found"] * 3, "mismatch", "not_found", "found"]


def test_samples_that_the_site_lacks_are_reported(wrapsmith, serve):
    samples = write_samples(wrapsmith.folder, [{"model": "Nothing 9", "maker": "Nobody"}])
    site = serve(camera_shop)
    result = wrapsmith.crawl("lookup", queries="K-7", site=site.url, samples=samples, status=1)
    assert "none of the samples" in result.stderr


@pytest.mark.parametrize(
    "last_link", ["", "page=1", "page={number}", "page={after}&amp;sid={after}"]
)
def test_match_all_takes_each_result_once_and_ends(wrapsmith, serve, last_link):
    shop = Shop(size=72)
    pager = shop.pager

    def looping(query, number, count):
        link = last_link.format(number=number, after=number + 1)
        return pager(query, number, count) or (
            link and f'<a rel="next" href="/search?q={query}&amp;{link}">Next</a>'
        )

    shop.pager = looping
    site = serve(shop)
    samples = write_samples(wrapsmith.folder, [book(number) for number in range(4)])
    result = wrapsmith.crawl(
        "lookup", queries="Moreau,Ada", site=site.url, samples=samples, match="all"
    )
    expected = {one["isbn13"] for one in shop.matching("Moreau") + shop.matching("Ada")}
    assert sorted(item["isbn13"] for item in result.items) == sorted(expected)
    assert outcomes(wrapsmith) == {"Moreau": "found", "Ada": "found"}
    assert site.paths.count("/search") <= 1 + 4 + 2 * 4  # the control, samples, and result pages


def test_match_all_keeps_two_items_that_agree_in_every_field(wrapsmith, serve):
    twin = book(5) | {"isbn13": book(50)["isbn13"]}
    shop = Shop(books=[*map(book, range(6)), twin])
    rows = [{"title": book(n)["title"], "year": book(n)["year"]} for n in range(4)]
    job = {"site": serve(shop).url, "samples": write_samples(wrapsmith.folder, rows)}
    result = wrapsmith.crawl("lookup", queries=twin["title"], match="all", **job)
    assert len({item["url"] for item in result.items}) == 2


def test_the_exact_title_is_found_on_a_later_result_page(wrapsmith, serve):
    sequels = [book(n) | {"title": f"Harbour {n + 2}"} for n in range(12)]
    shop = Shop(books=[*sequels, book(12) | {"title": "Harbour"}, *map(book, range(17, 21))])
    rows = [{"title": book(n)["title"], "year": book(n)["year"]} for n in range(17, 21)]
    samples = write_samples(wrapsmith.folder, rows)
    result = wrapsmith.crawl("lookup", queries="harbour", site=serve(shop).url, samples=samples)
    assert [(item["title"], item["year"]) for item in result.items] == [
        ("Harbour", str(book(12)["year"]))
    ]


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("Casio EX-S8 camera", "ex s8", True),
        ("Casio EX-S8BK camera", "EX-S8", False),
        ("Galaxy S8+", "Galaxy S8", False),
        ("ＥＸ－Ｓ８™", "EX-S8", True),
        ("Aliens", "Alien", False),
    ],
)
def test_mentions(text, query, expected):
    assert mentions(text, as_key(query)) is expected


@given(st.lists(st.text("abcXYZ019éЖ", min_size=1), min_size=1), st.sampled_from(" -./_\u00a0"))
def test_case_spacing_and_punctuation_do_not_change_a_key(parts, separator):
    assert as_key(separator.join(parts).upper()) == as_key("".join(parts))
