"""Ranking by meaning, with the real model."""

import asyncio
import os
import signal
import sys
import tomllib
from hashlib import sha256
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.focused.meaning import MODEL, Encoder, Meaning, link_name, load_meaning, model_folder
from crawler.focused.ranker import LinkRanking, Ranker
from crawler.text.topic import Topic
from tests.conftest import PROJECT, USERS_HUB_CACHE
from tests.deepweb.ranking import ranked
from tests.focused.web import fetched, page, plain, site_of_pages
from tests.runs.test_crashes import Tripwire
from tests.serving import Reply

KEYWORDS = "bird, nest, plumage"
LIBRARIES = {"huggingface_hub", "numpy", "onnxruntime", "tokenizers"}
ENGLISH = "Here is a list of the things that we have written about over the last few years."
OTHERS = ["Income tax", "Locomotive", "Algebra", "Violin", "Parliament", "Concrete", "Football"]
ONE_AT_A_TIME = ("-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1")


@pytest.fixture(scope="module")
def folder():
    with patch.dict(os.environ, HF_HUB_CACHE=USERS_HUB_CACHE):
        if not USERS_HUB_CACHE:
            del os.environ["HF_HUB_CACHE"]
        if found := model_folder("auto", None):
            return found
    report = pytest.fail if os.environ.get("CI") else pytest.skip
    return report("needs the sentence encoder: make model")


@pytest.fixture(scope="module")
def encoder(folder):
    return Encoder(folder)


@pytest.fixture
def hub_with_model(folder, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(folder.parents[2]))


@pytest.fixture
def use_hub(serve, tmp_path, monkeypatch):
    """`use_hub(answer)` gives the crawls an empty cache, and a model hub on loopback."""

    def use(answer):
        hub = serve(answer)
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        return hub

    return use


def index(*names):
    pages = {f"/{number}": page(name, text=ENGLISH) for number, name in enumerate(names)}
    links = "".join(f'<li><a href="/{number}">{name}</a>' for number, name in enumerate(names))
    return pages | {"/": f"<title>Index</title><p>{ENGLISH}</p><ul>{links}</ul>"}


def measure(encoder, names, text=ENGLISH, keywords=("bird", "nest")):
    return asyncio.run(Meaning(encoder, keywords).measure(names, text))


@pytest.mark.parametrize(
    ("anchor", "url", "name"),
    [
        ("House Sparrow", "/wiki/House_Sparrow", "house sparrow"),
        ("Read more", "/2031/the-wren.html?from=a/b", "read more the wren"),
        ("", "/birds/barn-owl/", "barn owl"),
        ("2", "/p/8f3a2", ""),
    ],
)
def test_a_links_name(anchor, url, name):
    assert link_name(anchor, f"http://a.example{url}") == name


def test_a_sparrow_is_close_to_birds_even_among_many_keywords(encoder):
    many = [f"{word} law" for word in ("tax", "trade", "civil", "labour", "family")] * 5
    assert measure(encoder, ["sparrow"])["sparrow"] > 0.4 > measure(encoder, ["tax"])["tax"] + 0.2
    with_birds = measure(encoder, ["sparrow"], keywords=[*many, "songbird"])
    assert with_birds["sparrow"] > measure(encoder, ["sparrow"], keywords=many)["sparrow"] + 0.1


@settings(max_examples=20)
@given(st.lists(st.text(max_size=300), max_size=4))
def test_any_name_has_a_closeness(encoder, names):
    closeness = measure(encoder, names)
    assert closeness.keys() == set(names) - {""}
    assert all(0 <= value <= 1 for value in closeness.values())


def test_a_name_is_encoded_once_and_a_page_has_a_limit(encoder):
    async def read_pages():
        pages = (["wren", "tax"], ["tax", "owl"], ["owl", "lark", "jay", "crow", "rook"])
        return await asyncio.gather(*(meaning.measure(names, ENGLISH) for names in pages))

    meaning = Meaning(encoder, ["bird"])
    with (
        patch.object(encoder, "encode", wraps=encoder.encode) as encode,
        patch("crawler.focused.meaning._MAX_NEW_NAMES", 3),
    ):
        assert list(map(len, asyncio.run(read_pages()))) == [2, 2, 3]
    batches = [call.args[0] for call in encode.call_args_list]
    assert batches == [["wren", "tax"], ["owl", "lark", "jay"]]


@pytest.mark.usefixtures("hub_with_model")
def test_other_languages_go_by_words_alone(encoder):
    german = (
        "Hier steht eine Liste der Dinge, über die wir in den letzten Jahren geschrieben haben."
    )
    assert measure(encoder, ["steuer"], german) == {}
    assert load_meaning("auto", Topic("птица, 鸟"), None) is None
    for topic in (Topic("птица"), None):
        with pytest.raises(InputError, match="keywords in English"):
            load_meaning("yes", topic, None)


@pytest.mark.usefixtures("hub_with_model")
@pytest.mark.parametrize(("meaning", "is_found"), [("auto", True), ("no", False)])
def test_a_crawl_follows_a_link_that_has_no_keyword(wrapsmith, serve, meaning, is_found):
    site = serve(site_of_pages(index(*OTHERS[:4], "Sparrow", *OTHERS[4:])))
    found = wrapsmith.crawl(
        "focused", keywords=KEYWORDS, urls=site.url, max_pages=2, meaning=meaning
    )
    assert (found.items[1]["title"] == "Sparrow") == is_found


@pytest.mark.usefixtures("hub_with_model")
def test_a_sitemaps_keyword_keeps_up_with_measured_links(wrapsmith, serve):
    pages = index("Forest", "Weather", "Garden")
    site = serve(site_of_pages(pages))
    listing = f"<urlset><url><loc>{site.url}/nests</loc></url></urlset>"
    pages |= {"/map.xml": plain(listing, "application/xml"), "/nests": page("Nests")}
    urls = f"{site.url},{site.url}/map.xml"
    wrapsmith.crawl("focused", *ONE_AT_A_TIME, keywords=KEYWORDS, urls=urls, max_pages=2)
    assert fetched(site)[-1] == "/nests"


def test_a_run_that_began_without_the_model_continues_with_it(wrapsmith, serve, folder):
    pages = index(*OTHERS) | {"/late": page("Sparrow")}
    for number in range(len(OTHERS)):
        pages[f"/{number}"] += f'<p>{ENGLISH * 5}<a href="/late">Sparrow</a>' * (number == 3)
    site = serve(tripwire := Tripwire(site_of_pages(pages)))
    job = {"keywords": KEYWORDS, "urls": site.url}
    call = wrapsmith.crawl_arguments("focused", *ONE_AT_A_TIME, **job)
    tripwire.stop(wrapsmith, call, after=3, signal_number=signal.SIGKILL)
    named = ("-s", f"MEANING_MODEL_DIR={folder}")
    result = wrapsmith.crawl("focused", *ONE_AT_A_TIME, *named, **job, meaning="yes")
    titles = [item["title"] for item in result.items]
    assert "Continuing run 1" in result.stderr
    assert sorted(titles) == sorted(["Index", "Sparrow", *OTHERS])
    assert titles[titles.index(OTHERS[3]) + 1] == "Sparrow"


def test_deep_web_links_are_ranked_by_meaning(encoder):
    html = "".join(
        f'<li><a href="http://{host}.example/">{name}</a><li><a href="/{host}">{name}</a>'
        for host, name in (("x", "Income tax"), ("y", "Sparrows and finches"))
    )
    hub = Page("http://hub.example/", f"<p>{ENGLISH}</p><ul>{html}</ul>")
    ranker = Ranker(LinkRanking(Topic(KEYWORDS), Meaning(encoder, Topic(KEYWORDS).keywords)))
    steps, exits = ranked(ranker, hub).ranked
    fits = {step.url[-1]: step.fit for step in steps}
    assert exits["y.example"].promise > exits["x.example"].promise == 0
    assert fits["y"] > fits["x"]


@pytest.mark.usefixtures("hub_with_model")
def test_a_deep_web_crawl_visits_the_closest_site_first(wrapsmith, serve):
    names = [*OTHERS[:2], "Sparrows and finches", *OTHERS[2:4]]
    sites = {name: serve(lambda asked: page("A site")) for name in names}
    links = "".join(f'<li><a href="{site.url}">{name}</a>' for name, site in sites.items())
    hub = serve(site_of_pages({"/": f"<p>{ENGLISH}</p><ul>{links}</ul>"}))
    wrapsmith.crawl("deepweb", keywords=KEYWORDS, urls=hub.url, max_pages=2)
    assert [name for name, site in sites.items() if fetched(site)] == ["Sparrows and finches"]


@pytest.mark.parametrize(("spider", "meaning"), [("focused", "auto"), ("deepweb", "no")])
def test_a_crawl_without_the_model_imports_and_downloads_nothing(
    wrapsmith, serve, use_hub, spider, meaning
):
    hub, site = use_hub(lambda asked: None), serve(site_of_pages(index("Sparrow")))
    call = wrapsmith.crawl_arguments(spider, keywords=KEYWORDS, urls=site.url, meaning=meaning)
    log = wrapsmith(*call, cold=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "crawler.focused.meaning" in imported
    assert imported & LIBRARIES == set()
    assert hub.asked == []


def test_yes_downloads_once_to_where_auto_looks(wrapsmith, serve, use_hub, folder):
    def answer(asked):
        name = asked.path.removeprefix(f"/{MODEL}/resolve/").partition("/")[2]
        if not asked.path.startswith(f"/{MODEL}/") or not (folder / name).is_file():
            return None
        body = (folder / name).read_bytes()
        return Reply(body, headers={"ETag": sha256(body).hexdigest(), "X-Repo-Commit": "a" * 40})

    hub, site = use_hub(answer), serve(site_of_pages(index(*OTHERS, "Sparrow", "Opera")))
    job = {"keywords": KEYWORDS, "urls": site.url, "max_pages": 2}
    for meaning in ("yes", "yes", "auto"):
        assert wrapsmith.crawl("focused", **job, meaning=meaning).items[1]["title"] == "Sparrow"
        hub.asked.append(meaning)
    assert hub.asked[-3:] == ["yes", "yes", "auto"]


def test_a_failed_download_is_one_sentence(wrapsmith, serve, use_hub):
    use_hub(lambda asked: Reply("No", 403))
    site = serve(site_of_pages({}))
    result = wrapsmith.crawl("focused", keywords="bird", urls=site.url, meaning="yes", status=1)
    assert f"Cannot download the model {MODEL}" in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert site.asked == []


def test_a_named_folder_must_hold_a_model(tmp_path, folder):
    topic = Topic("bird")
    with pytest.raises(InputError, match=r"must hold tokenizer\.json"):
        load_meaning("auto", topic, tmp_path)
    (tmp_path / "tokenizer.json").symlink_to(folder / "tokenizer.json")
    (tmp_path / "model.onnx").write_text("version https://git-lfs.example/spec/v1")
    with pytest.raises(InputError, match="Cannot load the model"):
        load_meaning("auto", topic, tmp_path)
    assert load_meaning("no", topic, tmp_path) is None


@pytest.mark.usefixtures("hub_with_model")
def test_without_the_libraries_only_yes_complains(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert model_folder("auto", None) is None
    with pytest.raises(InputError, match=r'pip install "\.\[meaning\]"'):
        model_folder("yes", None)


def test_the_requirements_end_with_the_extra():
    extras = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    listed = (PROJECT / "requirements.txt").read_text().partition("# The extra")[2]
    assert listed.splitlines()[1:] == extras["meaning"]
