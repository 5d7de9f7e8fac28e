"""Books that are asked for by title and author."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.text.titles import author_match, title_match
from tests.lookup.offline import HOME, look_up
from tests.shops import Shop, book, isbn, write_samples


@pytest.mark.parametrize(
    ("wanted", "shown"),
    [
        ("The Cold Larder", "The Cold Larder (Varde, #2)"),
        ("Cold Larder, The", "The cold larder"),
        ("The Cold Larder", "The Cold Larder: A Novel"),
        ("The Cold Larder: A Novel", "Cold Larder"),
        ("Salt & Iron", "Salt and Iron"),
        ("L'Été à Varde", "L’Ete a Varde"),
        ("The Grey Harbour at Varde", "The Grey Harbor at Varde"),
        ("冷たい食料庫", "冷たい食料庫"),
    ],
)
def test_spellings_of_one_title(wanted, shown):
    assert title_match(wanted, shown) >= 0.8


@pytest.mark.parametrize(
    ("wanted", "shown"),
    [
        ("The Cold Larder", "The Cold Larder 2"),
        ("The Cold Larder", "The Cold Larders"),
        ("The Cold Larder", "Return to the Cold Larder"),
        ("The Cold Larder", "The Cold Larder: A Study Guide"),
        ("Varde: The Cold Larder", "Varde: The Warm Hearth"),
        ("The Long Ferry, Vol. 1", "The Long Ferry, Vol. 2"),
        ("The Long Ferry (Varde, #1)", "The Long Ferry (Varde, #3)"),
        ("Learning C", "Learning C++"),
        ("...", "!!!"),
    ],
)
def test_other_works(wanted, shown):
    assert title_match(wanted, shown) == 0


@pytest.mark.parametrize(
    ("wanted", "shown", "is_same"),
    [
        ("Selma Okoro", "Okoro, Selma", True),
        ("S. Okoro", "Selma A. Okoro", True),
        ("Le Varde, Ines K.", "Ines K. Le Varde", True),
        ("J.K. Calloway", "JK Calloway", True),
        ("Selma Okoro & Bo Lind", "Selma Okoro", True),
        ("Selma Okoro, Bruno Lind", "Selma Okoro", True),
        ("Okoro", "Selma Okoro", True),
        ("Ines Calloway Jr.", "Inés Calloway", True),
        ("Selma Okoro", "Simon Okoro", False),
        ("Selma Okoro", "Selma Lind", False),
        ("Ann Brown", "Ann Browne", False),
        ("J.K. Calloway", "J.R. Calloway", False),
    ],
)
def test_authors(wanted, shown, is_same):
    assert bool(author_match(wanted, shown)) is is_same


@given(st.text(max_size=40), st.text(max_size=40))
def test_a_match_is_a_share_and_none_beats_the_same_words(wanted, shown):
    assert 0 <= author_match(wanted, shown) <= 1
    assert 0 <= title_match(wanted, shown) <= title_match(wanted, wanted) <= 1


def test_each_line_gets_its_own_authors_book(tmp_path):
    def edition(number, title, author):
        return book(number) | {"title": title, "author": author}

    shop = Shop(
        books=[
            *map(book, range(8)),
            edition(100, "The Cold Larder (Varde, #2)", "Selma Okoro"),
            edition(101, "The Cold Larder", "Ines Calloway"),
            edition(102, "Nine Tides", "Bo Lind"),
            edition(103, "Nine Tides", "Bo Lind"),
        ]
    )
    lines = [
        ("", "The Cold Larder", "Okoro, Selma", ""),
        (isbn(3), "", "", ""),
        ("n/a", "The Cold Larder: A Novel", "Ines Calloway", ""),
        ("", "The Cold Larder", "Somebody Else", ""),
        ("", "Nine Tides", "Bo Lind", ""),
        ("", "Nine tides.", "B. Lind", book(103)["year"]),
        ("", "Unwritten", "Nobody Known", ""),
        ("", "Nine Tides", "", ""),
    ]
    rows = [dict(zip(("ISBN", "Title", "Author", "Year"), one, strict=True)) for one in lines]
    result = look_up(tmp_path, shop, tmp_path / write_samples(tmp_path, rows))
    assert result.outcomes == [
        *("found", "found", "found", "mismatch", "review", "found", "not_found", "invalid")
    ]
    found = {item["query"]: (item["isbn13"], item.get("match")) for item in result.items}
    assert found == {
        "The Cold Larder / Okoro, Selma": (isbn(100), 0.97),
        isbn(3): (isbn(3), None),
        "The Cold Larder: A Novel / Ines Calloway": (isbn(101), 0.85),
        "Nine tides. / B. Lind": (isbn(103), 0.9),
    }
    for number in (102, 103):
        assert HOME + shop.path_of(book(number)) in result.details["Nine Tides / Bo Lind"]


@pytest.mark.parametrize("redirects", [False, True])
def test_a_list_of_titles_alone_teaches_the_site_and_leaves_isbns_working(tmp_path, redirects):
    shop = Shop(redirects_single_hits=redirects)
    rows = [{"Titel": one["title"], "Autor": one["author"]} for one in shop.books[:30]]
    result = look_up(tmp_path, shop, tmp_path / write_samples(tmp_path, rows))
    assert sorted(item["isbn13"] for item in result.items) == [isbn(n) for n in range(30)]
    assert look_up(tmp_path, shop, f"{isbn(35)},{isbn(500)}").outcomes == ["found", "not_found"]
