import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.duplicates.learning import RuleLearner
from crawler.duplicates.url_rules import IgnoreParameter, Rulebook
from crawler.errors import InputError

SITE = "http://a.test"


def learner_after(*patterns, pages=3, check_every=15):
    """Each pattern is a way to write the URL of page `{}`."""
    learner = RuleLearner(Rulebook(), support=3, check_every=check_every)
    for number in range(pages):
        for pattern in patterns:
            learner.observe(url(pattern, number), f"content {number}")
    return learner


def url(pattern, number):
    return (pattern if pattern.startswith("http") else SITE + pattern).replace("{}", str(number))


@pytest.mark.parametrize(
    ("plain", "alias"),
    [
        ("/p/{}", "/p/{}?via=x{}"),
        ("/p?id={}", "/p?id={}&via=x"),
        ("/p/{}?a=1", "/p/{}?b=2"),
        ("/p/{}", "/p/{}?page=1"),
        ("/p/{}", "/p/{}/"),
        ("/p/{}", "/p/{}.html"),
        ("/p/{}/", "/p/{}/index.html"),
        ("/p/{}", "/print/p/{}"),
        ("/story/{}", "/article/{}"),
        ("/item/{}/old-name-{}", "/item/{}/new-name-{}"),
        ("/p/{}", "https://www.a.test/p/{}"),
    ],
)
def test_a_rule_is_learned_and_merges_aliases_only(plain, alias):
    learner = learner_after(plain, alias)
    assert learner.key(url(alias, 70)) == learner.key(url(plain, 70))
    assert learner.key(url(alias, 70)) != learner.key(url(plain, 71))
    assert Rulebook.from_json(learner.book.to_json()) == learner.book


def test_two_pages_are_not_enough():
    assert not learner_after("/p/{}", "/p/{}?via=1", "/p/{}?via=2", pages=2).book.rules


def test_one_error_page_teaches_nothing():
    learner = learner_after()
    for number in range(20):
        learner.observe(url("/p?id={}", number), "not found")
    assert not learner.book.rules


@pytest.mark.parametrize(("declared", "is_learned"), [("/p/{}", True), ("/", False)])
def test_a_canonical_link_adds_weight_only_where_the_content_agrees(declared, is_learned):
    learner = learner_after()
    learner.observe(SITE + "/", "home")
    for number in range(2):
        for pattern in ("/p/{}", "/p/{}?via=1"):
            learner.observe(url(pattern, number), str(number), url(declared, number))
    assert list(learner.book.rules) == [IgnoreParameter("via")] * is_learned


def test_a_counter_example_drops_a_rule_for_good():
    learner = learner_after("/p/{}", "/p/{}?view=plain")
    assert learner.observe(SITE + "/p/0?view=comments", "comments")
    assert learner.book.dropped == {
        IgnoreParameter("view"): (SITE + "/p/0", SITE + "/p/0?view=comments")
    }
    for number in range(3, 6):
        for pattern in ("/p/{}", "/p/{}?view=plain"):
            learner.observe(url(pattern, number), f"content {number}")
    assert list(learner.book.rules) == [IgnoreParameter("view", "plain")]


def test_paging_is_never_ignored_as_a_whole():
    learner = learner_after("/c/{}", "/c/{}?page=1")
    assert learner.key(SITE + "/c/9?page=2") != learner.key(SITE + "/c/9")


@pytest.mark.parametrize(
    ("path", "query", "is_vouched_for"),
    [("/p/9", "?view=plain", True), ("/p/9", "?view=map", False), ("/q/9", "?view=plain", False)],
)
def test_a_rule_is_checked_on_a_new_value_or_section(path, query, is_vouched_for):
    learner = learner_after("/p/{}", "/p/{}?view=plain")
    assert learner.can_stand_for(SITE + path + query, SITE + path) == is_vouched_for
    assert learner.can_stand_for(SITE + path, SITE + path + query) == is_vouched_for


def test_a_trusted_rule_is_checked_now_and_then():
    learner = learner_after("/p/{}", "/p/{}?via=x", check_every=4)
    answers = [learner.can_stand_for(url("/p/{}?via=x", n), url("/p/{}", n)) for n in range(10, 18)]
    assert answers == [True, True, True, False] * 2


paths = st.builds(
    "{}/{}{}".format,
    st.sampled_from(["", "/a", "/b"]),
    st.integers(0, 4),
    st.sampled_from(["", "/", "/x", ".html", "?v=1", "?v=2", "?v=1&w=1"]),
)


@given(st.dictionaries(paths, st.sampled_from("abc"), min_size=10))
def test_two_contents_never_share_a_key(contents):
    learner = RuleLearner(Rulebook(), support=1, check_every=15)
    for path, content in contents.items():
        learner.observe(SITE + path, content)
    by_key = {learner.key(SITE + path): content for path, content in contents.items()}
    assert all(by_key[learner.key(SITE + path)] == contents[path] for path in contents)


@pytest.mark.parametrize(
    "content",
    [
        [],
        {"format": 2},
        {"format": 1, "rules": {}},
        {"format": 1, "rules": ["via"]},
        {"format": 1, "rules": [{"ignore": "via"}]},
        {"format": 1, "rules": [{"ignore_parameter": 1}]},
        {"format": 1, "rules": [{"ignore_segment": "/a/*"}]},
        {"format": 1, "dropped": [{"path": "/a", "same_as": "/*"}]},
    ],
)
def test_a_wrong_edit_is_refused(content):
    with pytest.raises(InputError):
        Rulebook.from_json(content)
