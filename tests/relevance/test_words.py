import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.text.words import stem, tokens


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The Moon's far-side, 1959!", "the moon s far side 1959"),
        ("/wiki/Solar_System", "wiki solar system"),
        ("„Größe“ und Stra\u00adßen\u00a0bahn", "größe und straßen bahn"),
        ("cafe\u0301 ﬁlter ＡＢＣ Acme™", "café filter abc acme"),
        ("İstanbul", "istanbul"),
        ("Орбита планеты", "орбита планеты"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("火星是太阳系的行星。", "火星 是 太阳系 的 行星"),
        ("NASA发射火箭", "nasa 发射 火箭"),
        (
            "経済産業省はロケット・エンジンを発表した",
            "経済 産業 省 は ロケット エンジン を 発表 した",
        ),
        ("観測衛星", "観測 衛星"),
        (" _ … ", ""),
    ],
)
def test_words_of_a_text(text, words):
    assert tokens(text) == words.split()


@pytest.mark.parametrize(
    "forms",
    [
        "planet planets Planeten planète planètes planetas planety planetami planeterna",
        "orbit orbits orbiting orbital",
        "study studies studying",
        "galaxy galaxies",
        "stern sterne sternen",
        "zeitung zeitungen",
        "straße strasse straßen",
        "canción canciones",
        "libro libri libros",
        "планета планеты планетами",
        "πλανήτης πλανήτες",
    ],
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len({stem(form) for form in forms.split()}) == 1


@pytest.mark.parametrize(
    "words",
    [
        "plan plane planet plant",
        "corn corner",
        "part party",
        "police policy",
        "star stare",
        "火 火星",
    ],
)
def test_different_words_keep_different_stems(words):
    assert len({stem(word) for word in words.split()}) == len(words.split())


@given(st.text(), st.text())
def test_a_space_always_parts_words(left, right):
    words = tokens(f"{left} {right}")
    assert words == tokens(left) + tokens(right)
    assert all(word.split() == [word] and stem(word) for word in words)


def test_the_chinese_dictionary_is_loaded_only_for_chinese():
    program = (
        "import sys; from crawler.text.words import tokens\n"
        "for text in 'Größe 惑星の軌道', '太阳系的行星':\n"
        "    tokens(text); print('rjieba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"False", b"True"]
