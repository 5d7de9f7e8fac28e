import random
import re
from importlib.resources import files

import pytest

from crawler.text import phrases
from crawler.text.phrases import Phrases, listed, word_lists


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


@pytest.mark.parametrize("topic", ["books", "forms", "notices", "pages", "prices", "stock"])
def test_grouping_by_first_letter_changes_no_match(topic, monkeypatch):
    rng, lists = random.Random(1), word_lists(topic)
    for name in (name for name in lists if isinstance(lists[name], dict)):
        grouped = Phrases(topic, name).pattern
        with monkeypatch.context() as patch:
            patch.setattr(phrases, "_by_first_letter", list)
            plain = Phrases(topic, name).pattern
        own = listed(lists[name])
        texts = [" ".join(re.findall(r"(?<!\\)\w+", phrase)) for phrase in own]
        words = [*texts, *" ".join(texts).split(), "0", "12", ":"]
        texts += [" ".join(rng.choices(words, k=3)) for _ in range(100)]
        for text in texts:
            assert grouped.findall(text) == plain.findall(text), (name, text)
