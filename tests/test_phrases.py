from importlib.resources import files

import pytest

from crawler.text.phrases import Phrases, word_lists


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("search", "Find it", "Find"),
        ("search", "findings", ""),
        ("search", "buscador", "busc"),
        ("search", "emboscada rebuscar", ""),
        ("search", "doorzoeken", "zoek"),
        ("search", "web検索する", "検索"),
        ("change", "add", "add"),
        ("change", "7add3", ""),
    ],
)
def test_a_phrase_is_whole_words_unless_a_hyphen_says_otherwise(name, text, found):
    assert Phrases("forms", name).search(text) == found


def test_no_list_matches_any_text():
    """A stray comma or hyphen would make an empty phrase."""
    topics = [path.name.removesuffix(".toml") for path in files("crawler.text").glob("*/*.toml")]
    for topic in topics:
        lists = word_lists(topic)
        for name in lists if lists.get("digits_in_words") else ():
            assert name == "digits_in_words" or not Phrases(topic, name).pattern.search("zzz ?")
