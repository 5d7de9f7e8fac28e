import pytest

from tests.search.library import url_of
from tests.shops import Shop, book, isbns


def test_a_profile_is_made_shown_and_used(store, wrapsmith):
    made = wrapsmith("profile", "vera", "--profession", "astronomer", "--like", "gliders")
    assert "orbit" in made.stdout
    assert "Nothing that is stored matches 'gliders'" in made.stderr
    wrapsmith("profile", "vera", "--dislike", url_of("Amalgams"), "--forget", "gliders")
    refused = wrapsmith("profile", "vera", "--like", "moons", "--forget", "glider", status=2)
    assert "no like or dislike 'glider'" in refused.stderr
    assert wrapsmith.rows("profile") == [
        {"name": "vera", "profession": "astronomer", "likes": [], "dislikes": [url_of("Amalgams")]}
    ]
    rows = wrapsmith.rows("search", "mercury", "--as", "vera")
    assert [row["title"] for row in rows] == ["Mercury (planet)", "Transits", "Mercury (element)"]
    assert list(rows[0]) == ["url", "title", "snippet", "score", "also_at"]
    assert rows[0]["score"] > rows[1]["score"] > rows[2]["score"] > 0


def test_what_a_crawl_stored_is_found(wrapsmith, serve):
    wrapsmith.crawl("bookstore", isbns=isbns(range(4)), site=serve(Shop()).url)
    assert not (wrapsmith.folder / ".wrapsmith" / "index").exists()
    assert book(2)["title"] in wrapsmith("search", "--", f"--{book(2)['author']}").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search"], "Say what to search for"),
        (["search", "x", "--as", "nobody"], "There is no profile 'nobody'"),
        (["search", "x", "-s", "STATE_DIR=elsewhere"], "There is no store"),
        (["profile", "ada", "--like", "two", "words"], "put quotes"),
        (["profile", "--profession", ""], "Name one profile"),
        (["profile", "ada", "--forget", "comets"], "There is no profile 'ada'"),
        (["profile", "ada", "--delete", "--like", "comets"], "deletes the whole profile"),
    ],
)
def test_a_wrong_call_gets_one_sentence(store, wrapsmith, arguments, message):
    assert message in wrapsmith(*arguments, status=2).stderr


def test_a_new_profile_may_have_nothing_to_forget(wrapsmith):
    rows = wrapsmith.rows("profile", "ada", "--like", "planets", "--forget", "")
    assert [row["text"] for row in rows] == ["planets"]
