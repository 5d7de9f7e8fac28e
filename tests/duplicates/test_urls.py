import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.documents.urls import canonical_url

TOKEN = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("HTTP://Shop.TEST:80", "http://shop.test/"),
        ("https://shop.test:443/a/./b/../c", "https://shop.test/a/c"),
        ("http://bücher.test/é", "http://xn--bcher-kva.test/%C3%A9"),
        ("http://a/%7euser/%c3%a9%2f", "http://a/~user/%C3%A9%2F"),
        ("http://a/100%", "http://a/100%25"),
        ("http://a/?b=2&a=1&&", "http://a/?a=1&b=2"),
        ("http://a/?q=two%20words", "http://a/?q=two+words"),
        ("http://a/?tag[]=x", "http://a/?tag%5B%5D=x"),
        ("http://a/p?#reviews", "http://a/p"),
        ("http://a/#!", "http://a/"),
        ("http://a/#!/book/1", "http://a/#!/book/1"),
        ("http://a/p;jsessionid=A1B2.node3?id=4", "http://a/p?id=4"),
        ("http://a/(S(lit3py55t21z5v55vlm25s55))/p", "http://a/p"),
        ("http://a/?PHPSESSID=x&id=4&utm_source=mail&fbclid=1", "http://a/?id=4"),
        (f"http://a/?sid={TOKEN}&session_id={TOKEN}", "http://a/"),
        ("http://[::1]:8080/[x]", "http://[::1]:8080/%5Bx%5D"),
        ("pages/a.html", "pages/a.html"),
        ("", ""),
    ],
)
def test_key(url, key):
    assert canonical_url(url) == key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/a", "/A"),
        ("/a", "/a/"),
        ("/a/b", "/a%2Fb"),
        ("/a/b", "/a//b"),
        ("/?q=a+b", "/?q=a%2Bb"),
        ("/?a=1&b=2", "/?a=1%26b=2"),
        ("/?step=1&step=2", "/?step=2&step=1"),
        ("/?ref=main", "/?ref=next"),
        ("/?sid=12", "/?sid=13"),
        ("/?session_id=keynote", "/?session_id=closing"),
        ("/?utm_source=x;id=1", "/?utm_source=x;id=2"),
        ("/?print", "/"),
        ("/#!/a", "/#!/b"),
        ("/#/a", "/#/b"),
        (":8080/", ":8081/"),
    ],
)
def test_different_pages_keep_different_keys(one, other):
    assert canonical_url("http://a.test" + one) != canonical_url("http://a.test" + other)


@given(st.lists(st.sampled_from([*"/?#!&=%+;. é[\\", "%2e", "%41", "%2f", "a", "4", "gclid"])))
def test_a_key_is_its_own_key(pieces):
    key = canonical_url("http://a.test/" + "".join(pieces))
    assert canonical_url(key) == key


@given(st.permutations(["a=1", "b=", "c=%20", "utm_medium=x"]))
def test_the_order_of_parameters_does_not_matter(pairs):
    assert canonical_url("http://a/?" + "&".join(pairs)) == "http://a/?a=1&b=&c=+"
