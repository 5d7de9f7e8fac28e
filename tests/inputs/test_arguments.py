from pathlib import Path

import pytest

from crawler.errors import InputError
from crawler.io.inputs.lists import read_urls
from crawler.text.keys import as_key
from tests.inputs.readers import read_queries


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="list.txt"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def usable(seeds):
    """The query of each row, or None for an invalid one."""
    assert all(seed.key == as_key(seed.query) for seed in seeds if seed.key)
    return [seed.query if seed.key else None for seed in seeds]


def test_list():
    assert usable(read_queries(" solar  power,wind,,wind ")) == ["solar power", "wind"]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [("EX-S8, EX-S8BK", ["EX-S8", "EX-S8BK"]), ("AC/DC", ["AC/DC"]), ("Node.js", ["Node.js"])],
)
def test_a_list_of_queries(argument, expected):
    assert usable(read_queries(argument)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yes, Mostly\nSoup, Again\n", ["Yes, Mostly", "Soup, Again"]),
        ("20,000 Leagues\n10,000 Hours\n", ["20,000 Leagues", "10,000 Hours"]),
        ('Title\n"Yes, Mostly"\nSoup, Again\n', ["Yes, Mostly", "Soup, Again"]),
        ("Films\n\ntitle\nMoss\n", ["Moss"]),
        ('# films\n#Alive\n"Heroes" live\n', ["#Alive", '"Heroes" live']),
        ("Moss\nKey\nFerns\n", ["Moss", "Key", "Ferns"]),
        ("Title, Deed\nMoss\nFerns\n", ["Title, Deed", "Moss", "Ferns"]),
        ('year,TITLE\n2011,"Yes, Mostly"\n2012,\n', ["Yes, Mostly", None]),
        ("query;year\nMoss;2011\n", ["Moss"]),
    ],
)
def test_a_file_of_queries(text, expected):
    assert usable(read_queries(saved(text), "title")) == expected


def test_other_columns_pass_through():
    (seed,) = read_queries(saved("Our SKU,key\n7,Moss\n"))
    assert (seed.line, seed.columns) == (2, {"our_sku": "7"})


def test_a_table_must_name_its_key_column():
    with pytest.raises(InputError, match="no column 'title'"):
        read_queries(saved("name,year\nMoss,2011\n"), "title")


@pytest.mark.parametrize("read", [read_queries, read_urls])
@pytest.mark.parametrize("name", ["missing.txt", "data/missing.xlsx", "../missing", "list.cvs"])
def test_a_mistyped_file_name(read, name):
    saved("a.example", "list.csv")
    with pytest.raises(InputError, match="no such file"):
        read(name)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("example.org", ["https://example.org/"]),
        ("example.org:8443/list.txt", ["https://example.org:8443/list.txt"]),
        ("localhost:8000,127.0.0.1", ["http://localhost:8000/", "http://127.0.0.1/"]),
        ("[::1]:81", ["http://[::1]:81/"]),
        (
            "HTTP://A.example, b.example,a.example,",
            ["http://a.example/", "https://b.example/", "https://a.example/"],
        ),
        (
            "http://a.example/0,15,,00.html,b.example",
            ["http://a.example/0,15,,00.html", "https://b.example/"],
        ),
        ("http://a.example/moss,ferns.html", ["http://a.example/moss,ferns.html"]),
        (
            "http://a.example/?at=51.5,0.1,http://b.example",
            ["http://a.example/?at=51.5,0.1", "http://b.example/"],
        ),
        ("bücher.example", ["https://xn--bcher-kva.example/"]),
    ],
)
def test_a_list_of_addresses(argument, expected):
    assert read_urls(argument) == expected


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("ftp://a.example", "only http and https"),
        ("file:///tmp/page.html", "only http and https"),
        ("http://", "not a web address"),
        ("my shop", "not a web address"),
        ("shops", "no such file"),
        ("", "no addresses"),
    ],
)
def test_bad_addresses(argument, message):
    with pytest.raises(InputError, match=message):
        read_urls(argument)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# shops\nhttps://a.example/x,y  # the first\n\nb.example\nb.example\n"),
        ("a.txt", "URL\nhttps://a.example/x,y\nb.example\n"),
        ("a.csv", '\ufeffsite,url\r\na.example,"https://a.example/x,y"\r\nb.example,\r\n'),
        ("a.csv", "Shop;Home page\nThe A;https://a.example/x,y\nThe B;b.example\n"),
        ("a.json", '[{"site": "a.example", "url": "https://a.example/x,y"}, "b.example"]'),
        ("a.jsonl", '{"url": "https://a.example/x,y"}\n\n{"url": null, "site": "b.example"}\n'),
    ],
)
def test_a_file_of_addresses(name, text):
    assert read_urls(saved(text, name)) == ["https://a.example/x,y", "https://b.example/"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "a.example\nnot a shop\n", "line 2: 'not a shop'"),
        ("a.jsonl", '{"url": "a.example"}\n{"url": ', "line 2: this is not valid JSON"),
        ("a.json", '[{"title": "x"}]', "record 1: there is no url or site"),
    ],
)
def test_a_fault_in_a_file_is_placed(name, text, message):
    with pytest.raises(InputError, match=message):
        read_urls(saved(text, name))
