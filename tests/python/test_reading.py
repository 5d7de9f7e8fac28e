"""`wrapsmith.read`, `learn` and `Wrapper`."""

import json
import subprocess
import sys

import pytest

import wrapsmith as api
from tests.shops import Shop, table_design

SHOP = Shop(size=4)
PAGES = [SHOP.framed(one["title"], table_design(one)) for one in SHOP.books]


def samples(*fields):
    pairs = zip(PAGES[:3], SHOP.books, strict=False)
    return [(page, {name: book.get(name, "nowhere") for name in fields}) for page, book in pairs]


def python(script, cwd, *arguments):
    call = [sys.executable, "-c", script, *arguments]
    return subprocess.run(call, cwd=cwd, capture_output=True, text=True)


def test_nothing_else_is_public():
    assert [name for name in vars(api) if name[0] != "_" and name not in api.__all__] == []
    assert all(getattr(api, name) for name in dir(api))


def test_the_import_is_light_and_reading_needs_no_scrapy(tmp_path):
    script = (
        "import sys, wrapsmith\n"
        "assert 'crawler' not in sys.modules\n"
        "print(wrapsmith.read(page := sys.argv[1])['title'])\n"
        "wrapsmith.read(page, kind='listing')\n"
        "wrapsmith.learn([(page, {'title': 'The Quiet Harbour'})]).save('wrapper.json')\n"
        "assert not {'scrapy', 'twisted', 'sqlalchemy'} & sys.modules.keys()\n"
    )
    done = python(script, tmp_path, PAGES[0])
    assert (done.stdout, done.stderr) == ("The Quiet Harbour\n", "")


def test_a_module_named_crawler_is_named_and_not_run(tmp_path):
    (tmp_path / "crawler.py").write_text("print('run')")
    done = python("import wrapsmith; wrapsmith.read", tmp_path)
    assert done.stdout == ""
    assert "crawler.py hides wrapsmith's package `crawler`: rename yours" in done.stderr


def test_read_gives_what_the_command_gives(wrapsmith):
    (wrapsmith.folder / "book.html").write_text(PAGES[1], encoding="utf-8")
    (row,) = wrapsmith.rows("read", "book.html", "--as", "book")
    assert row == {"page": "book.html", **api.read(PAGES[1], kind="book")}
    assert row["price"] == SHOP.books[1]["price"]


def test_text_is_taken_as_it_is_and_bytes_as_they_declare():
    page = '<meta charset="cp1252"><h1>Crème</h1><p class="price">9,50 €</p><button>Add to cart'
    assert api.read(page)["title"] == api.read(page.encode("cp1252"))["title"] == "Crème"


def test_a_listing_is_a_list():
    shop = Shop()
    items = api.read(shop.results("The"), "http://shop.test/search", kind="listing")
    assert [item["url"] for item in items] == [
        f"http://shop.test{shop.path_of(one)}" for one in shop.books[:5]
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None,), "must be text or bytes"),
        ((" ",), "is empty"),
        (("https://shop.test/1",), "fetch or open https://shop.test/1 first"),
        (("saved/page.html",), "must be the HTML itself"),
        ((b"%PDF-1.7",), "not an HTML page"),
        (("<div>" * 3000,), "nested deeper"),
        (("<p>" + "x" * 10_000_000,), "larger than the limit"),
        ((PAGES[0], "no address"), "not a web address"),
        ((PAGES[0], None, "car"), "kind must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_page_is_an_input_error(arguments, message):
    with pytest.raises(api.InputError, match=message):
        api.read(*arguments)


def test_a_wrapper_is_learned_from_numbers_too_and_the_command_can_use_it(wrapsmith):
    with pytest.warns(UserWarning, match="Could not learn 'colour'"):
        learned = api.learn(samples("title", "price", "year", "colour"))
    learned.save(wrapsmith.folder / "wrapper.json")
    record = api.Wrapper.load(wrapsmith.folder / "wrapper.json").extract(PAGES[3])
    assert record == {name: str(SHOP.books[3][name]) for name in ("title", "price", "year")}
    (wrapsmith.folder / "3.html").write_text(PAGES[3], encoding="utf-8")
    assert wrapsmith.rows("extract", "wrapper.json", "3.html") == [{"page": "3.html", **record}]


@pytest.mark.parametrize(
    ("given", "message"),
    [([], "at least one"), ([PAGES[0]], "must be a pair"), (samples("colour"), "'colour'")],
    ids=["none", "no pair", "no field"],
)
def test_samples_that_teach_nothing_are_an_input_error(given, message):
    with pytest.raises(api.InputError, match=message):
        api.learn(given)


def test_a_wrapper_with_rows_gives_them_all_and_never_one(tmp_path):
    wrapper = {"format": 2, "rows": "//li", "fields": {"name": {"rules": [{"xpath": "."}]}}}
    (tmp_path / "rows.json").write_text(json.dumps(wrapper))
    rows, page = api.Wrapper.load(tmp_path / "rows.json"), "<ul><li>a<li>b</ul>"
    assert rows.extract_rows(page) == [{"name": "a"}, {"name": "b"}]
    with pytest.raises(api.InputError, match="use extract_rows"):
        rows.extract(page)
