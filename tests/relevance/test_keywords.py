import html
import subprocess
import sys
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.focused.keywords import keywords, word_scores

needs_wordfreq = pytest.mark.skipif(
    not find_spec("wordfreq"), reason='needs pip install ".[drank]"'
)
ALL_METHODS = ["default", "tf", pytest.param("drank", marks=needs_wordfreq)]
FILLER = "and so it is with all of them, too, " * 7
COMETS = (
    "A comet is a lump of ice. The tail of a comet points away from the Sun, and comets lose ice"
    " on each orbit. Halley saw that one comet kept its orbit, and the comet now bears his name."
    " Its dust trails behind."
)


def page(body, head="", url="saved.html", lang=""):
    return Page(url, f'<html lang="{lang}"><head>{head}</head><body>{body}</body></html>')


def test_the_papers_worked_example():
    example = page(f"<h2>comet</h2><p>{'comet ' * 5}{FILLER}</p>", "<title>Comet</title>")
    assert word_scores(example, "en")["comet"] == pytest.approx(11.2)


@pytest.mark.parametrize(
    ("where", "score"),
    [
        ({"body": "<h1>comet</h1>"}, 6.5),
        ({"body": "<h2>comet</h2><h2>comet</h2>"}, 6),
        ({"body": "<h3>comet</h3>"}, 4.5),
        ({"body": "<h6>comet</h6>"}, 2.5),
        ({"body": "<a href='/'>comet</a>"}, 2.5),
        ({"body": "<h1>comet<br>tail</h1>"}, 6.5),
        ({"body": "", "head": "<meta name='title' content='Comet'>"}, 5),
        ({"body": "", "url": "http://comet.test/"}, 5),
        ({"body": "", "url": "http://a.test/comet?q=comet"}, 4),
        ({"body": "comet", "url": "saved/comet/page.html"}, 0.5),
        ({"body": "comet" + " the" * 49}, 0.5),
        ({"body": "comet" + " the" * 50}, 0.2),
    ],
)
def test_drank_scores_by_place(where, score):
    assert word_scores(page(**where), "en")["comet"] == pytest.approx(score)


@needs_wordfreq
def test_drank_keeps_the_rarer_half_of_the_best_twenty():
    common = "people water money house school music family night city game"
    rare = "quasar nebula pulsar perigee parallax albedo umbra zenith corona equinox"
    found = keywords(page(f"{common} {common} {rare} {rare} syzygy {FILLER}"), method="drank")
    assert found == rare.split()


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize(
    ("text", "subject", "stop_word"),
    [
        (COMETS, "comet", "the"),
        ("Der Komet ist aus Eis, und der Komet hat einen Schweif, der leuchtet.", "komet", "der"),
        ("La comète est faite de glace, et la comète a une queue qui brille.", "comète", "une"),
        ("Это комета, и эта комета летит к нам, когда её хвост светится.", "комета", "когда"),
        ("彗星是由冰组成的天体。因为彗星接近太阳，所以彗星有尾巴。", "彗星", "因为"),
        (
            "彗星は氷でできています。彗星が太陽に近づくと、彗星の尾がのびます。",
            "彗星",
            "がのびます",
        ),
    ],
)
def test_keywords_across_languages(method, text, subject, stop_word):
    found = keywords(page(f"<p>{text}</p>"), method=method)
    assert found[0] == subject
    assert stop_word not in found


@pytest.mark.parametrize(
    "head", ["<title>Tails</title>", "<meta name='description' content='On the tail'>"]
)
def test_title_and_description_lift_a_word(head):
    assert keywords(page("ice and a tail"))[0] == "ice"
    assert keywords(page("ice and a tail", head))[0] == "tail"


def test_the_sites_name_is_no_part_of_the_title():
    assert keywords(page("skywatch on comets", "<title>All about comets | Skywatch</title>")) == [
        "comets",
        "skywatch",
    ]


def test_a_word_is_listed_in_one_form():
    found = keywords(page(COMETS))
    assert len(found) == 10
    assert "comet" in found
    assert "comets" not in found


def test_a_subject_on_the_stop_list_can_be_a_keyword():
    assert keywords(page("A computer is what the computer does with its memory."))[0] == "computer"


def test_the_declared_language_serves_where_the_text_is_too_short():
    assert keywords(page("le chat est sur la table", lang="fr-CA")) == ["chat", "table"]


def test_the_content_outranks_the_template():
    framed = page("<nav>basket basket</nav><main><p>a volcano is a volcano</p></main>")
    assert keywords(framed) == ["volcano", "basket"]
    assert keywords(framed, text="basket basket") == ["basket", "volcano"]


def test_a_long_menu_does_not_hide_the_content():
    menu = " ".join(f"<a href='/{number}'>shelf{number}</a>" for number in range(3000))
    assert keywords(page(f"<nav>{menu}</nav><main><p>{COMETS}</p></main>"))[0] == "comet"


def test_a_long_chinese_page_is_read_beyond_its_opening():
    text = "<p>" + "我们的，" * 1000 + "</p><p>彗星是天体。</p><p>彗星有尾巴。</p>"
    assert keywords(page(text))[0] == "彗星"


@pytest.mark.parametrize("method", ALL_METHODS)
def test_meta_keywords_are_ignored(method):
    stuffed = page(COMETS, "<meta name='keywords' content='casino, tail'>")
    assert keywords(stuffed, method=method) == keywords(page(COMETS), method=method)


@pytest.mark.parametrize("method", ["default", "tf"])
@given(text=st.text(), url=st.sampled_from(["", "http://[", "a.html", "http://a.test/%ff"]))
def test_any_page_gives_at_most_ten_different_words(method, text, url):
    text = html.escape(text)
    found = keywords(page(text, f"<title>{text}</title>", url, text), method=method)
    assert len(set(found)) == len(found) <= 10


def test_the_command_writes_a_row_for_each_page(wrapsmith, tmp_path):
    (tmp_path / "comets.html").write_text(page(COMETS).html)
    (tmp_path / "blank.html").write_text(page("").html)
    assert wrapsmith.rows("keywords", "comets.html", "blank.html") == [
        {"page": "comets.html", "keywords": keywords(page(COMETS))},
        {"page": "blank.html", "keywords": []},
    ]


def test_the_command_names_the_methods(wrapsmith):
    result = wrapsmith("keywords", "a.html", "--method", "yake", status=2)
    assert "default, drank, tf" in result.stderr


def test_only_drank_needs_the_frequency_list(tmp_path):
    (tmp_path / "comets.html").write_text(page(COMETS).html)
    without_list = (
        "import runpy, sys; sys.modules['wordfreq'] = None;"
        "runpy.run_module('crawler', run_name='__main__')"
    )

    def run(method):
        call = [sys.executable, "-c", without_list, "keywords", "comets.html", "--method", method]
        return subprocess.run(call, cwd=tmp_path, capture_output=True, text=True)

    assert "halley" in run("default").stdout
    refused = run("drank")
    assert refused.returncode == 2
    assert refused.stderr.count("\n") == 1
    assert ".[drank]" in refused.stderr
