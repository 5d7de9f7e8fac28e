import json
from dataclasses import replace
from email import message_from_bytes
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.navigation.forms.discovery import recipes
from crawler.navigation.forms.recipe import Recipe, detail_url, learn_detail_url

SITE = "https://shop.example"
quick = settings(derandomize=True, max_examples=100, deadline=None)


@quick
@given(st.text(min_size=1))
def test_a_query_stays_text_wherever_it_goes(query):
    url = urlsplit(Recipe.from_template(SITE + "/s/{query}/?q={query}&a=1").submission(query).url)
    assert [unquote(part) for part in url.path.split("/")] == ["", "s", query, ""]
    assert parse_qs(url.query) == {"q": [query], "a": ["1"]}
    posted = Recipe(method="POST", url=SITE, field="q").submission(query)
    assert parse_qs(posted.body.decode()) == {"q": [query]}


@pytest.mark.parametrize(
    "url", [SITE, "shop.example/?q={query}", "file:///{query}", "https://{query}.example/", ""]
)
def test_unusable_templates(url):
    with pytest.raises(InputError, match="must be an http"):
        Recipe.from_template(url)


def test_multipart():
    html = '<form method="post" enctype="multipart/form-data" action="/search"><input name="q">'
    request = recipes(Page(SITE, html))[0].submission("é")
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    (part,) = message_from_bytes(head + request.body).get_payload()
    assert part.get_param("name", header="Content-Disposition") == "q"
    assert part.get_payload(decode=True) == "é".encode()


@quick
@given(st.lists(st.tuples(st.sampled_from("abé"), st.text())).map(sorted), st.booleans())
def test_json_round_trip(fields, flag):
    recipe = Recipe(url=SITE, field="q", fields=tuple(fields), render=flag, spelling="isbn10")
    assert Recipe.from_json(recipe.to_json()) == recipe


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format"),
        ({"url": None}, '"url"'),
        ({"url": "file:///etc/hosts"}, "http"),
        ({"method": "DELETE"}, "GET or POST"),
        ({"field": None}, "needs a"),
        ({"feild": "q"}, "feild"),
        ({"fields": {"page": 1}}, "in quotes"),
        ({"fields": []}, "object"),
        ({"render": "yes"}, "true or false"),
        ({"encoding": "klingon"}, "klingon"),
        ({"encoding": "hex"}, "hex"),
        ({"box": "//input["}, "XPath"),
        ({"needs_session": True}, "form_page"),
    ],
)
def test_a_broken_edit_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Recipe.from_json(json.dumps({"format": 1, "url": SITE, "field": "q", **change}))


@pytest.mark.parametrize("text", ["", "{", "[]", "[" * 100_000], ids=len)
def test_text_that_is_no_recipe(text):
    with pytest.raises(InputError):
        Recipe.from_json(text)


def guarded(token):
    return Page(
        SITE + "/",
        f"""<form method="post" action="/search;jsessionid={token}"><input name="q">
        <input type="hidden" name="csrf" value="{token}">
        <input type="hidden" name="{token * 16}" value="1">
        <select name="in"><option>all<option>isbn</select></form>""",
    )


def test_refreshing_renews_tokens_and_keeps_choices():
    old = replace(recipes(guarded("a1"), hints=["isbn"])[1], spelling="isbn10")
    new = old.refreshed(guarded("b2"))
    assert old.needs_session
    assert dict(new.fields) == {"in": "isbn", "csrf": "b2", "b2" * 16: "1"}
    assert (new.url, new.spelling) == (f"{SITE}/search;jsessionid=b2", "isbn10")
    assert old.refreshed(Page(SITE, "<p>Closed")) is None


def test_a_plain_hidden_field_needs_no_session():
    html = '<form><input name="q"><input type="hidden" name="type" value="product"></form>'
    assert not recipes(Page(SITE, html))[0].needs_session


BOOKS = [
    {"long": f"97800000000{n}0", "short": f"00000000{n}X", "slug": "abcd"[n]} for n in range(4)
]


def seen(pattern, books=BOOKS):
    return [
        ({k: book[k] for k in ("long", "short")}, SITE + pattern.format(**book)) for book in books
    ]


@pytest.mark.parametrize("pattern", ["/b/{long}", "/show?id={short}&v=1", "/{long}/p{long}.html"])
def test_detail_urls_that_follow_from_the_key(pattern):
    assert learn_detail_url(seen(pattern)[:2]) is None
    template = learn_detail_url(seen(pattern)[:3])
    assert template == SITE + pattern
    assert detail_url(template, BOOKS[3]) == SITE + pattern.format(**BOOKS[3])


@pytest.mark.parametrize("pattern", ["/{slug}/dp/{short}", "/b/{slug}", "/b/1{long}"])
def test_other_detail_urls_teach_nothing(pattern):
    assert learn_detail_url(seen(pattern)) is None


def test_one_page_seen_three_times_teaches_nothing():
    assert learn_detail_url(seen("/b/{long}", BOOKS[:1] * 3)) is None


def test_a_key_without_that_spelling_has_no_detail_url():
    assert detail_url(SITE + "/b/{short}", {"long": "9791090636071"}) is None
    assert detail_url(SITE + "/b/{plain}", {"plain": "a/b?c"}) == SITE + "/b/a%2Fb%3Fc"
